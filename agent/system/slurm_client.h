// Slurm's commands, as the agent runs them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/slurm/listings.h"
#include "common/sys/files.h"

namespace sublet::agent {

// A slurm.conf that only says where slurmctld is. It works before slurmd has fetched the real one, never goes stale
// with it, and is as quick to read for 10,000 nodes as for two.
std::string client_conf(std::string_view cluster, std::string_view head_hostname, std::string_view head_address);

// A change that fails or times out may still take effect later, so callers read the state back.
class SlurmClient {
 public:
  explicit SlurmClient(sys::Path conf) : conf_(std::move(conf)) {}

  Result<std::string> version() const;
  // Writes the text as this client's configuration, for Slurm's own parser to judge. What that refuses would break
  // every Slurm command on the machine, and is the error "invalid_slurm_files".
  Result<> try_conf(std::string_view slurm_conf) const;

  Result<std::vector<v1::SlurmNode>> nodes() const;
  // A node that slurmctld does not know is an error.
  Result<v1::SlurmNode> node(const std::string& name) const;
  // Of the whole cluster, or of one node.
  Result<slurm::Queue> queue(std::string_view node = {}) const;
  // Pending jobs too.
  Result<size_t> count_jobs_in(const std::string& partition) const;

  // Each partition's state, by its name: "up", "down", "drain" or "inactive".
  Result<std::map<std::string, std::string>> partitions() const;
  // Whether any job has been given its nodes so lately that it may not have been launched yet.
  Result<bool> has_starting_jobs() const;
  // Whether slurmctld counts on a node that has not registered since it started.
  Result<bool> has_unregistered_busy_nodes() const;
  // Writes the text as this client's configuration, and asks whether slurmctld has loaded just that.
  Result<bool> runs_on(std::string_view slurm_conf) const;

  Result<> set_partition_state(const std::string& partition, std::string_view state) const;
  Result<> drain(const std::string& nodes, std::string_view reason) const;
  Result<> resume(const std::string& node) const;
  Result<> cancel(const std::vector<v1::Job>& jobs) const;
  Result<> reconfigure() const;

 private:
  Result<std::string> call(Strings argv) const;

  sys::Path conf_;
};

}  // namespace sublet::agent
