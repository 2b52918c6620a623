// From an empty machine back to its owner. It never asks Slurm, so that nothing there can delay the owner.
#include "agent/handover/walk.h"
#include "common/base/messages.h"

namespace sublet::agent {
namespace {

constexpr Duration kBetweenAttempts = 15s;

v1::Hold restore_hold(const std::string& cause) {
  return admin_hold("restore_failed", blocks::kReclaim, "the owner has not come back: " + cause,
                    "mend that on the node, or correct the owner's settings; Sublet keeps trying");
}

}  // namespace

Step Walk::restoring() const {
  if (state_.boot_id() != facts_.boot_id) return enter(v1::PHASE_RESTORING);
  Rule rule = await_running_hook();
  if (!rule && may_vacate()) return enter(v1::PHASE_VACATING);
  if (!rule) rule = start_owner();
  if (!rule) rule = await_owner_ready();
  if (!rule) return enter(v1::PHASE_OWNED);
  if (!state_.restore_failure().empty()) rule->outcome.holds = {restore_hold(state_.restore_failure())};
  return *rule;
}

Walk::Rule Walk::start_owner() const {
  const auto pause = std::chrono::ceil<Duration>(from_timestamp(state_.attempt_at()) - facts_.now);
  if (pause > 0ms && pause <= kBetweenAttempts) return rest(waiting("about to try again", pause));
  if (!state_.units_started()) {
    const auto tried = facts_.tried.find(Action::start_owner);
    if (tried != facts_.tried.end() && tried->second) {
      v1::HandoverState next = state_;
      next.set_units_started(true);
      return save(next);
    }
    if (tried != facts_.tried.end() && (tried->second.error().code != "timed_out" || timed_out())) {
      return retry_restoring(tried->second.error().code == "timed_out"
                                 ? fmt::format("its units did not start within {}", format_duration(timeout()))
                                 : tried->second.error().message);
    }
    Strings known(owner_.units().begin(), owner_.units().end());
    std::erase_if(known, [&](const std::string& unit) { return includes(units().unknown, unit); });
    return attempt({.action = Action::start_owner, .names = known}, "starting " + join(known, ", "));
  }
  if (!units().failed.empty()) return retry_restoring(join(units().failed, ", ") + " failed after starting");
  if (const auto failure = hook_failure(owner_.restore_hook())) return retry_restoring(*failure);
  return run_hook(owner_.restore_hook());
}

Walk::Rule Walk::await_owner_ready() const {
  if (owner_.ready_url().empty()) return std::nullopt;
  if (!facts_.owner_ready) return Step{Action::ask_owner_ready};
  if (*facts_.owner_ready) return std::nullopt;
  Outcome outcome = waiting("waiting for the owner to answer as ready", kSoon);
  if (timed_out()) {
    if (owner_.ready_url() != wanted_.owner.ready_url()) return retry_restoring(facts_.owner_ready->error().message);
    outcome.holds = {restore_hold(
        fmt::format("it is not ready after {}: {}", format_duration(timeout()), facts_.owner_ready->error().message))};
  }
  return rest(outcome);
}

// What the settings no longer name has had its one attempt, so correcting them ends the hold.
Step Walk::retry_restoring(const std::string& cause) const {
  v1::HandoverState next = state_;
  *next.mutable_owner() = wanted_.owner;
  next.set_restore_failure(one_line(cause));
  *next.mutable_attempt_at() = to_timestamp(facts_.now + kBetweenAttempts);
  next.set_units_started(false);
  next.set_hook_done(false);
  return save(next);
}

}  // namespace sublet::agent
