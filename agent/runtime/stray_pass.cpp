#include "agent/runtime/checks.h"
#include "common/base/messages.h"

namespace sublet::agent {
namespace {

constexpr Duration kBetweenScans = 20s;
// A process must be seen twice, this far apart, so that a job that is starting or ending raises no alarm.
constexpr Duration kLinger = 2s;

// A reclaim can turn round at any moment, so the watch goes on through it.
bool is_watched(const View& view) {
  const v1::Phase phase = view.report.handover().phase();
  return phase == v1::PHASE_LENT || phase == v1::PHASE_RECLAIMING;
}

v1::Hold stray_hold(const std::vector<Process>& strays, const v1::Owner& owner) {
  return admin_hold("gpu_stray_process", blocks::kJobs,
                    fmt::format("a GPU is in use by {}, outside any job", describe(strays)),
                    fmt::format("end that on the node, or list it in owners.{}.gpu_ignore",
                                owner.name().empty() ? "NAME" : owner.name()));
}

}  // namespace

StrayPass::StrayPass(Board& board, const Gate& gate, sys::Path proc)
    : board_(board), gate_(gate), proc_(std::move(proc)) {
  board_.update([](View& view) { view.strays_unknown = true; });
}

std::string StrayPass::inputs(const View& view) {
  return is_watched(view) ? "+" + view.assignment->stamp().SerializeAsString() : "";
}

Duration StrayPass::operator()() {
  const View view = board_.read();
  const auto found = is_watched(view) ? scan(view) : std::vector<Process>();
  if (!found) {
    publish(view,
            {passing_hold("gpu_probe_failed", blocks::kJobs, "cannot tell what uses the GPUs: " + found.error().message,
                          "see that /proc is mounted on the node")});
    return kLinger;
  }
  const auto now = SteadyClock::now();
  const auto earlier = std::exchange(first_seen_, {});
  std::vector<Process> strays;
  for (const Process& process : *found) {
    first_seen_[process.pid] = earlier.contains(process.pid) ? earlier.at(process.pid) : now;
    if (now - first_seen_[process.pid] >= kLinger) strays.push_back(process);
  }
  if (!strays.empty()) publish(view, {stray_hold(strays, view.assignment->owner().owner())});
  if (!found->empty()) return kLinger;
  publish(view, {});
  return is_watched(view) ? kBetweenScans : 1h;
}

Result<std::vector<Process>> StrayPass::scan(const View& view) const {
  const auto& ignored = view.assignment->owner().owner().gpu_ignore();
  return find_strays(proc_, {ignored.begin(), ignored.end()}, TRY(gate_.admissions()));
}

void StrayPass::publish(const View& seen, std::vector<v1::Hold> holds) {
  board_.update([&](View& view) {
    note_finding(view, Check::strays, {seen.assignment->stamp(), std::move(holds)});
    view.strays_unknown = false;
  });
}

}  // namespace sublet::agent
