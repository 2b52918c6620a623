#include "agent/model/outcome.h"

#include "common/base/text.h"

namespace sublet::agent {

Outcome settled() { return {.settled = true}; }

Outcome waiting(std::string activity, Duration recheck) {
  return {.activity = std::move(activity), .recheck = recheck};
}

Outcome held(v1::Hold hold, Duration recheck) { return {.holds = {std::move(hold)}, .recheck = recheck}; }

v1::Progress progress_of(const Outcome& outcome, const v1::Stamp& stamp) {
  v1::Progress progress;
  *progress.mutable_stamp() = stamp;
  progress.set_settled(outcome.settled);
  progress.set_activity(one_line(outcome.activity));
  progress.mutable_holds()->Add(outcome.holds.begin(), outcome.holds.end());
  return progress;
}

}  // namespace sublet::agent
