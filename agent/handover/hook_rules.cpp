// The rules for the owner's hooks. A hook runs in a unit of its own, so a restarted agent finds it and waits for it.
#include "agent/handover/walk.h"

namespace sublet::agent {

// Nothing else happens, and the walk does not turn round, while a hook runs.
Walk::Rule Walk::await_running_hook() const {
  FOLLOW(need_units());
  if (units().hook.status != HookRun::Status::running) return std::nullopt;
  if (timed_out()) return attempt({Action::stop_hook}, "stopping the owner's hook");
  return rest(waiting("running the owner's hook", kSoon));
}

Walk::Rule Walk::run_hook(const std::string& name) const {
  if (name.empty() || state_.hook_done()) return std::nullopt;
  if (units().hook.id != hook_run_id(state_) || units().hook.status != HookRun::Status::succeeded) {
    return attempt({.action = Action::start_hook, .text = name}, "running the owner's hook");
  }
  v1::HandoverState next = state_;
  next.set_hook_done(true);
  return save(next);
}

Walk::Rule Walk::run_hook_until_it_succeeds(const std::string& name) const {
  if (facts_.tried.contains(Action::stop_hook)) return rest(waiting("about to run the owner's hook again", 5s));
  if (hook_failure(name)) return Step{Action::stop_hook};
  return run_hook(name);
}

std::optional<std::string> Walk::hook_failure(const std::string& name) const {
  if (name.empty() || state_.hook_done()) return std::nullopt;
  const HookRun& hook = units().hook;
  const bool is_this_run = hook.id == hook_run_id(state_);
  if (is_this_run && hook.status == HookRun::Status::succeeded) return std::nullopt;
  if (const auto tried = facts_.tried.find(Action::start_hook); tried != facts_.tried.end() && !tried->second) {
    return tried->second.error().message;
  }
  if (timed_out()) return fmt::format("the hook {} did not finish within {}", name, format_duration(timeout()));
  if (!is_this_run || hook.status != HookRun::Status::failed) return std::nullopt;
  if (hook.exit_status == kCannotExecute) {
    return fmt::format("the hook {} {}", name, kCannotExecuteText);
  }
  return fmt::format("the hook {} failed with status {} (see `journalctl -u sublet-hook` on the node)", name,
                     hook.exit_status);
}

Duration Walk::timeout() const {
  return owner_.timeout_seconds() == 0 ? Duration(10min) : std::chrono::seconds(owner_.timeout_seconds());
}

bool Walk::timed_out() const { return facts_.now >= from_timestamp(state_.attempt_at()) + timeout(); }

}  // namespace sublet::agent
