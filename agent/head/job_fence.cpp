#include "agent/head/job_fence.h"

#include <set>
#include <thread>

#include "agent/model/drains.h"
#include "common/base/time.h"
#include "common/slurm/hostlist.h"

namespace sublet::agent {
namespace {

constexpr Duration kLongestLaunch = 30s;
constexpr Duration kLongestRegistration = 30s;
constexpr Duration kBetweenLooks = 500ms;

}  // namespace

Result<> JobFence::clear_way(const Dropped& dropped) {
  if (dropped.empty()) return {};
  fenced_.insert(fenced_.end(), dropped.nodes.begin(), dropped.nodes.end());
  const std::set<std::string> leaving(dropped.nodes.begin(), dropped.nodes.end());
  Strings open;
  for (const v1::SlurmNode& node : TRY(slurm_.nodes())) {
    const Service service = service_of(node, false);
    if (leaving.contains(node.name()) && service != Service::withheld && service != Service::dropping) {
      open.push_back(node.name());
    }
  }
  if (!open.empty()) TRY(slurm_.drain(slurm::compress_hostlist(open), kDroppingReason));
  return check_no_job_is_lost(dropped);
}

// A queue that cannot be read is not an empty one.
Result<> JobFence::check_no_job_is_lost(const Dropped& dropped) const {
  if (dropped.empty()) return {};
  const Strings jobs = TRY(jobs_on(dropped.nodes, TRY(slurm_.queue()).active));
  if (!jobs.empty()) {
    return fail("jobs_exist", "the new files drop {}, with {} there: {}", slurm::sorted_hostlist(dropped.nodes),
                count_of(jobs.size(), "job"), join(jobs, ", "));
  }
  for (const std::string& partition : dropped.partitions) {
    if (const size_t count = TRY(slurm_.count_jobs_in(partition)); count > 0) {
      return fail("jobs_exist", "the new files drop the partition {}, which has {}", partition, count_of(count, "job"));
    }
  }
  return {};
}

void JobFence::hand_back_drains(const std::vector<v1::SlurmNode>& nodes) const {
  const std::set<std::string> needed(fenced_.begin(), fenced_.end());
  Strings staying;
  for (const v1::SlurmNode& node : nodes) {
    if (service_of(node, false) == Service::dropping && !needed.contains(node.name())) staying.push_back(node.name());
  }
  if (!staying.empty()) std::ignore = slurm_.drain(slurm::compress_hostlist(staying), kNotLentReason);
}

Result<> JobFence::pause_starts() const {
  std::string record = sys::read_file(record_).value_or("");
  for (const auto& [name, state] : TRY(slurm_.partitions())) {
    if (state != "up" && state != "drain") continue;
    record += fmt::format("{} {}\n", name, state);
    TRY(sys::write_file(record_, record));
    TRY(slurm_.set_partition_state(name, state == "up" ? "down" : "inactive"));
  }
  // A job's launch follows a moment after it stops counting as starting, so it takes two quiet looks once one was seen.
  const auto deadline = SteadyClock::now() + kLongestLaunch;
  for (bool seen = false; SteadyClock::now() < deadline; std::this_thread::sleep_for(kBetweenLooks)) {
    const bool starting = TRY(slurm_.has_starting_jobs());
    if (!std::exchange(seen, starting) && !starting) return {};
  }
  return fail("timed_out", "some jobs were still starting after {}", format_duration(kLongestLaunch));
}

Result<> JobFence::resume_starts() const {
  if (!sys::path_exists(record_)) return {};
  const auto present = TRY(slurm_.partitions());
  for (const std::string& line : lines(TRY(sys::read_file(record_)))) {
    const Strings before = words(line);
    const auto now = before.size() == 2 ? present.find(before[0]) : present.end();
    if (now != present.end() && now->second != before[1]) TRY(slurm_.set_partition_state(before[0], before[1]));
  }
  return forget_pause();
}

void JobFence::await_busy_nodes() const {
  const auto deadline = SteadyClock::now() + kLongestRegistration;
  while (slurm_.has_unregistered_busy_nodes().value_or(true) && SteadyClock::now() < deadline) {
    std::this_thread::sleep_for(kBetweenLooks);
  }
}

Result<> JobFence::forget_pause() const {
  TRY(sys::remove_file(record_));
  return {};
}

}  // namespace sublet::agent
