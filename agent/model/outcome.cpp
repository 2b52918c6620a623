#include "agent/model/outcome.h"

#include "common/base/messages.h"
#include "common/base/text.h"

namespace sublet::agent {

Outcome settled() { return {.settled = true}; }

Outcome waiting(std::string activity, Duration recheck) {
  return {.activity = std::move(activity), .recheck = recheck};
}

Outcome held(v1::Hold hold, Duration recheck) { return {.holds = {std::move(hold)}, .recheck = recheck}; }

Outcome files_rejected(const std::string& cause) {
  return held(admin_hold("slurm_files_rejected", blocks::kSetup,
                         "Slurm does not accept the new files, and the last good ones stay: " + cause,
                         "correct slurm.extra, or roll back; `sublet settings diff` shows the last change"),
              30s);
}

v1::Progress progress_of(const Outcome& outcome, const v1::Stamp& stamp) {
  v1::Progress progress;
  *progress.mutable_stamp() = stamp;
  progress.set_settled(outcome.settled);
  progress.set_activity(one_line(outcome.activity));
  progress.mutable_holds()->Add(outcome.holds.begin(), outcome.holds.end());
  return progress;
}

}  // namespace sublet::agent
