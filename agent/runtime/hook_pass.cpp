#include <future>

#include "agent/runtime/checks.h"
#include "common/base/messages.h"

namespace sublet::agent {
namespace {

// A node is out of service while its hook fails, so it is asked again at least this often.
constexpr Duration kSlowestRetry = 1min;

// A failure is looked at afresh for each new assignment, so that repeating a command retries it.
bool has_answer(const View& view) {
  const auto found = view.findings.find(Check::health_hook);
  return found != view.findings.end() && same(view.health_checked, health_check_of(view)) &&
         (found->second.holds.empty() || same(found->second.stamp, view.assignment->stamp()));
}

}  // namespace

std::string HookPass::inputs(const View& view) {
  return health_check_of(view).SerializeAsString() + view.assignment->stamp().SerializeAsString();
}

Duration HookPass::operator()() {
  const View view = board_.read();
  const auto left = std::chrono::ceil<Duration>(next_run_ - SteadyClock::now());
  if (left > 0ms && has_answer(view)) return left;

  const v1::HealthSection check = health_check_of(view);
  const std::optional<v1::Hold> hold = check.hook().empty() ? std::nullopt : run(view);
  if (!same(check, health_check_of(board_.read()))) return 0ms;
  Finding finding{.stamp = view.assignment->stamp()};
  if (hold) finding.holds.push_back(*hold);
  board_.update([&](View& latest) {
    note_finding(latest, Check::health_hook, std::move(finding));
    latest.health_checked = check;
  });
  const Duration interval = check.hook().empty() ? Duration(1h) : interval_of(check);
  const Duration pause = hold ? std::min(interval, kSlowestRetry) : interval;
  next_run_ = SteadyClock::now() + pause;
  return pause;
}

// A run that the settings no longer ask for is cut short, since it may be the hung one that they were changed to cure.
std::optional<v1::Hold> HookPass::run(const View& view) {
  const v1::HealthSection check = health_check_of(view);
  const Strings environment{"SUBLET_HOOK=health", "SUBLET_NODE=" + view.node_name,
                            "SUBLET_PHASE=" + phase_name(view.report.handover().phase())};
  auto running = std::async(std::launch::async, [&] { return hook_.run(check, environment); });
  while (running.wait_for(500ms) != std::future_status::ready) {
    if (!same(check, health_check_of(board_.read()))) hook_.interrupt();
  }
  return running.get();
}

}  // namespace sublet::agent
