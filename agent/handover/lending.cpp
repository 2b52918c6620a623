// From the owner to Slurm.
#include "agent/handover/walk.h"
#include "agent/model/drains.h"
#include "common/base/messages.h"

namespace sublet::agent {

Step Walk::vacating() const {
  if (state_.boot_id() != facts_.boot_id) return enter(v1::PHASE_VACATING);
  FOLLOW(await_running_hook());
  if (!wanted_.loan || !wanted_.is_node) return enter(v1::PHASE_RESTORING);
  if (const auto failure = hook_failure(owner_.vacate_hook())) {
    // After a reboot, what the hook talks to may not be up yet, and the owner is off already.
    if (state_.vacated_boot_id().empty() || timed_out()) return give_up_vacating(*failure);
    if (!facts_.tried.contains(Action::stop_hook)) return {Action::stop_hook};
  }
  if (facts_.tried.contains(Action::stop_hook)) return rest(waiting("about to run the owner's hook again", 5s));
  FOLLOW(run_hook(owner_.vacate_hook()));
  FOLLOW(clear_owner_away());
  Step step = enter(v1::PHASE_LENT);
  step.state.set_vacated_boot_id(facts_.boot_id);
  return step;
}

Walk::Rule Walk::clear_owner_away() const {
  const std::string limit = format_duration(timeout());
  if (const Strings& running = units().not_stopped; !running.empty()) {
    const std::string names = join(running, ", ");
    if (timed_out() && facts_.tried.contains(Action::stop_owner)) {
      return give_up_vacating(fmt::format("{} did not stop within {}", names, limit));
    }
    return attempt({.action = Action::stop_owner, .names = running}, "stopping " + names);
  }
  FOLLOW(need_occupants());
  if (occupants().on_gpus.empty()) return std::nullopt;
  const std::string users = describe(occupants().on_gpus);
  if (timed_out()) return give_up_vacating(fmt::format("after {} a GPU was still in use by {}", limit, users));
  return rest(waiting(fmt::format("waiting for {} to leave the GPUs", users), kSoon));
}

Step Walk::give_up_vacating(const std::string& cause) const {
  Step step = enter(v1::PHASE_RESTORING);
  v1::FailedVacate& failed = *step.state.mutable_failed_vacate();
  failed.set_loan_id(wanted_.loan->id());
  failed.set_cause(one_line(cause));
  return step;
}

Step Walk::lent() const {
  if (!wanted_.loan || !wanted_.is_node) return enter(v1::PHASE_RECLAIMING);
  if (state_.vacated_boot_id() != facts_.boot_id) return enter(v1::PHASE_VACATING);
  FOLLOW(need_units());
  // Only a unit that was named after the node was lent can be running here.
  if (const Strings& running = units().not_stopped; !running.empty()) {
    return attempt({.action = Action::stop_owner, .names = running}, "stopping " + join(running, ", "));
  }
  if (!facts_.gate_open) return attempt({Action::open_gate}, "opening the gate");
  if (const v1::Hold* fault = hold_blocking(blocks::kJobs)) {
    FOLLOW(keep_drained(reason_for(*fault)));
    FOLLOW(keep_slurmd_running());
    return rest(waiting("drained until its hold lifts", kWhenWoken));
  }
  return offer_to_slurm();
}

Step Walk::offer_to_slurm() const {
  // Slurm takes minutes to notice that slurmd is gone, as after a reboot, and would send jobs meanwhile.
  if (!units().slurmd_running && !facts_.tried.contains(Action::drain)) {
    if (!facts_.slurm) return {Action::read_slurm};
    if (*facts_.slurm) FOLLOW(keep_drained("sublet: waiting for slurmd"));
  }
  FOLLOW(keep_slurmd_running());
  FOLLOW(need_slurm());
  const Service service = service_of(slurm_node(), facts_.gate_refused);
  if (service == Service::drained || service == Service::unclaimed) {
    FOLLOW(need_registration());
    return attempt({Action::resume}, "resuming the node");
  }
  if (service == Service::in_service && facts_.gate_refused && !facts_.tried.contains(Action::forget_refusals)) {
    return {Action::forget_refusals};
  }
  Outcome outcome = settled();
  outcome.holds = slurm_notes();
  // A registration that is still on its way can mark the node as rebooted, after the resume.
  if (facts_.tried.contains(Action::resume)) outcome.recheck = kRetry;
  return rest(outcome);
}

}  // namespace sublet::agent
