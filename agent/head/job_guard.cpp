#include "agent/head/job_guard.h"

#include <algorithm>
#include <set>

#include "common/slurm/hostlist.h"

namespace sublet::agent {
namespace {

using Names = std::set<std::string>;

Names nodes_of(const v1::SlurmFiles& files) { return {files.nodes().begin(), files.nodes().end()}; }

Names partitions_of(const v1::SlurmFiles& files) {
  Names partitions;
  for (const std::string& line : lines(files.slurm_conf())) {
    const Strings pair = split(line, '=', 2);
    const Strings values = words(pair.back());
    if (lower(trim(pair.front())) != "partitionname" || values.empty()) continue;
    if (lower(values.front()) != "default") partitions.insert(values.front());
  }
  return partitions;
}

Strings without(const Names& all, const Names& kept) {
  Strings rest;
  std::ranges::set_difference(all, kept, std::back_inserter(rest));
  return rest;
}

}  // namespace

Dropped dropped_by(const v1::SlurmFiles& before, const v1::SlurmFiles& after) {
  const v1::SlurmFiles& kept =
      before.cluster_name() == after.cluster_name() ? after : v1::SlurmFiles::default_instance();
  return {without(nodes_of(before), nodes_of(kept)), without(partitions_of(before), partitions_of(kept))};
}

bool sets_partition_states(const v1::SlurmFiles& files) {
  return std::ranges::any_of(lines(lower(files.slurm_conf())), [](const std::string& line) {
    const auto is_state = [](const std::string& word) { return word.starts_with("state="); };
    return trim(line).starts_with("partitionname") && std::ranges::any_of(words(line), is_state);
  });
}

bool keeps_partition_states(const v1::SlurmFiles& files) { return lower(files.slurm_conf()).contains("keeppart"); }

std::optional<v1::SlurmFiles> with_partitions_down(v1::SlurmFiles files) {
  const std::string text = lower(files.slurm_conf());
  const size_t first = text.find("\npartitionname");
  if (first == std::string::npos || keeps_partition_states(files)) return std::nullopt;
  files.mutable_slurm_conf()->insert(first, "\nPartitionName=DEFAULT State=DOWN");
  return files;
}

Result<Strings> jobs_on(const Strings& nodes, const std::vector<v1::Job>& jobs) {
  const Names wanted(nodes.begin(), nodes.end());
  Strings ids;
  for (const v1::Job& job : jobs) {
    const Strings held = TRY(slurm::expand_hostlist(job.nodes()));
    if (std::ranges::any_of(held, [&](const std::string& node) { return wanted.contains(node); }))
      ids.push_back(job.id());
  }
  return ids;
}

}  // namespace sublet::agent
