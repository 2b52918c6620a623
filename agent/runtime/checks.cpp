#include "agent/runtime/checks.h"

#include "agent/runtime/passes.h"
#include "common/base/messages.h"

namespace sublet::agent {

void note_finding(View& view, Check check, Finding finding) {
  view.findings[check] = std::move(finding);
  std::vector<v1::Hold> holds;
  // A hold is not reported as current until its check has been repeated for the latest assignment.
  const v1::Stamp* oldest = nullptr;
  for (const auto& [each, found] : view.findings) {
    holds.insert(holds.end(), found.holds.begin(), found.holds.end());
    const bool counts = each == Check::probe || !found.holds.empty();
    if (counts && (oldest == nullptr || compare(found.stamp, *oldest) < 0)) oldest = &found.stamp;
  }
  log_changes(view.report.machine().holds(), holds);
  *view.report.mutable_machine()->mutable_holds() = {holds.begin(), holds.end()};
  if (oldest != nullptr && view.findings.contains(Check::probe)) *view.report.mutable_probed_for() = *oldest;
}

}  // namespace sublet::agent
