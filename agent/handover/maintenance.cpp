// The phase with neither tenant. Nothing in it waits for Slurm or the GPUs, which may be what is being mended.
#include "agent/handover/walk.h"
#include "agent/model/drains.h"
#include "common/base/messages.h"

namespace sublet::agent {
namespace {

// How long a released node waits to learn whether it may be lent, before it goes to its owner.
constexpr Duration kLongestDoubt = 2min;
constexpr Duration kSlurmRetry = 15s;

}  // namespace

Step Walk::maintenance() const {
  FOLLOW(await_running_hook());
  if (!wants_loan() && !wants_maintenance()) return enter(v1::PHASE_RESTORING);
  if (state_.loan_id() != request_id() || state_.boot_id() != facts_.boot_id) return begin_attempt();
  if (wants_loan()) return release_to_slurm();
  FOLLOW(keep_owner_stopped());
  FOLLOW(repeat_hook_after_boot());
  FOLLOW(keep_out_of_service());
  Outcome outcome = settled();
  if (const auto failure = hook_failure(owner_.vacate_hook())) {
    outcome.holds.push_back(admin_hold("vacate_hook_failed", blocks::kNothing, "after the node booted, " + *failure,
                                       "see that none of the owner's work came back; its units are barred"));
  }
  if (facts_.slurm && !*facts_.slurm) outcome.recheck = kSlurmRetry;
  return rest(outcome);
}

Step Walk::begin_attempt() const {
  v1::HandoverState next = state_;
  next.set_loan_id(request_id());
  next.set_boot_id(facts_.boot_id);
  next.set_hook_done(state_.hook_done() && state_.boot_id() == facts_.boot_id);
  *next.mutable_attempt_at() = to_timestamp(facts_.now);
  return save(next);
}

// By way of `vacating`, which sees the GPUs free of whatever the administrator ran.
Step Walk::release_to_slurm() const {
  if (may_lend()) {
    Step step = enter(v1::PHASE_VACATING);
    step.state.set_hook_done(state_.hook_done());
    return step;
  }
  const bool in_doubt = !wanted_.listed || !wanted_.machine_ready || wanted_.checks_pending;
  const bool refused = !owner_holds().empty() || (is_held_from_slurm() && !wanted_.checks_pending);
  if (!in_doubt || refused || facts_.now >= from_timestamp(state_.attempt_at()) + kLongestDoubt) {
    return enter(v1::PHASE_RESTORING);
  }
  return rest(waiting("checking the node before it is lent", 5s));
}

// A boot may bring back work that only the hook can move. Its failure never gives the owner a half-mended machine.
Walk::Rule Walk::repeat_hook_after_boot() const {
  if (hook_failure(owner_.vacate_hook()) && timed_out()) return std::nullopt;
  return run_hook_until_it_succeeds(owner_.vacate_hook());
}

// The shut gate keeps jobs out meanwhile, if slurmctld cannot be told.
Walk::Rule Walk::keep_out_of_service() const {
  if (!wanted_.listed) return std::nullopt;
  if (!facts_.slurm) return Step{Action::read_slurm};
  if (!*facts_.slurm) return std::nullopt;
  FOLLOW(keep_drained(kMaintenanceReason));
  if (!wanted_.machine_ready || facts_.tried.contains(Action::start_slurmd)) return std::nullopt;
  return keep_slurmd_running();
}

}  // namespace sublet::agent
