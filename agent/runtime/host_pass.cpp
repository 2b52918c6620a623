#include "agent/runtime/passes.h"
#include "common/base/messages.h"

namespace sublet::agent {

HostPass::HostPass(Board& board, const Paths& paths, Systemd& systemd, Stored<v1::HostState> state)
    : board_(board),
      systemd_(systemd),
      keeper_(paths, systemd, std::move(state), [this](const v1::HostReport& found, const std::string& activity) {
        publish(found, {.activity = activity, .holds = standing_holds_}, std::nullopt);
      }) {}

std::string HostPass::inputs(const View& view) {
  const Roles roles = roles_of(view);
  return fmt::format("{} {} {}", roles.head, roles.node, view.assignment->stamp().SerializeAsString());
}

Duration HostPass::operator()() {
  const View view = board_.read();
  const Roles roles = roles_of(view);
  if (!same(stamp_, view.assignment->stamp())) standing_holds_.clear();
  stamp_ = view.assignment->stamp();
  const Outcome outcome = keeper_.pass(*view.assignment, roles);
  standing_holds_ = outcome.holds;
  note_daemons(board_, systemd_);
  publish(keeper_.report(), outcome, outcome.settled && view.assignment->cluster().member() ? roles : Roles());
  return outcome.recheck;
}

void HostPass::publish(const v1::HostReport& found, const Outcome& outcome, std::optional<Roles> installed) {
  board_.update([&](View& view) {
    v1::HostReport& host = *view.report.mutable_host();
    host.set_slurm_version(found.slurm_version());
    host.set_slurm_candidate_version(found.slurm_candidate_version());
    host.set_slurm_uid(found.slurm_uid());
    set_progress(*host.mutable_progress(), outcome, stamp_);
    view.installed = installed.value_or(view.installed);
  });
}

}  // namespace sublet::agent
