// The phases in which the owner has the machine.
#include "agent/handover/walk.h"
#include "common/base/messages.h"

namespace sublet::agent {

Step Walk::joining() const {
  if (!wanted_.is_node) return leaving();
  if (!wanted_.machine_ready) return rest(waiting("", kWhenWoken));  // The other lanes say what is awaited.
  FOLLOW(stand_by_in_slurm());
  return enter(v1::PHASE_OWNED);
}

// The owner is stopped only once Slurm is freshly known to be able to use the node.
Step Walk::owned() const {
  if (!wanted_.is_node) return leaving();
  FOLLOW(stand_by_in_slurm());
  if (may_lend()) return enter(v1::PHASE_VACATING);
  Outcome outcome = settled();
  outcome.holds = owner_holds();
  for (const v1::Hold& note : slurm_notes()) outcome.holds.push_back(note);
  return rest(outcome);
}

Step Walk::leaving() const {
  FOLLOW(need_units());
  if (!units().slurmd_stopped) return attempt({Action::stop_slurmd}, "stopping slurmd");
  return enter(v1::PHASE_NONE);
}

// What about the owner forbids lending. Needs the units read.
std::vector<v1::Hold> Walk::owner_holds() const {
  std::vector<v1::Hold> holds;
  const v1::FailedVacate& failed = state_.failed_vacate();
  if (wanted_.loan && wanted_.loan->id() == failed.loan_id()) {
    holds.push_back(admin_hold("vacate_failed", blocks::kLending,
                               "the owner did not leave, and keeps the node: " + failed.cause(),
                               fmt::format("mend that, then run `sublet lend {}` again", wanted_.node_name)));
  }
  for (const std::string& unit : units().unknown) {
    if (!includes(wanted_.owner.units(), unit)) continue;
    holds.push_back(admin_hold("owner_unit_unknown", blocks::kLending,
                               fmt::format("the owner's unit {} is missing or masked on this node", unit),
                               fmt::format("install it, or correct owners.{}.units", wanted_.owner.name())));
  }
  if (units().hook_fault) {
    holds.push_back(admin_hold("hook_unusable", blocks::kLending, units().hook_fault->message,
                               "put the hook there, executable, and owned and writable by root alone"));
  }
  return holds;
}

bool Walk::may_lend() const {
  return wanted_.is_node && wanted_.loan && wanted_.machine_ready && owner_holds().empty() &&
         hold_blocking(blocks::kLending) == nullptr && hold_blocking(blocks::kJobs) == nullptr;
}

}  // namespace sublet::agent
