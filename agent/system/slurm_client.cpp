#include "agent/system/slurm_client.h"

#include <algorithm>

#include "agent/model/own_files.h"
#include "common/slurm/node_state.h"
#include "common/slurm/release.h"
#include "common/sys/process.h"

namespace sublet::agent {

std::string client_conf(std::string_view cluster, std::string_view head_hostname, std::string_view head_address) {
  return fmt::format("{}ClusterName={}\nSlurmctldHost={}({})\nSlurmUser=slurm\nMessageTimeout=5\n", kFileHeader,
                     cluster, head_hostname, head_address);
}

Result<std::string> SlurmClient::version() const {
  return TRY(slurm::parse_release(trim(TRY(call({"sinfo", "--version"}))))).text();
}

Result<> SlurmClient::try_conf(std::string_view slurm_conf) const {
  TRY(sys::write_file(conf_, slurm_conf));
  const auto parsed = call({"scontrol", "show", "hostnames", "node"});
  TRY(sys::remove_file(conf_));
  if (parsed) return {};
  return fail(parsed.error().code == "command_failed" ? "invalid_slurm_files" : parsed.error().code, "{}",
              parsed.error().message);
}

Result<std::vector<v1::SlurmNode>> SlurmClient::nodes() const {
  return slurm::parse_sinfo(TRY(call(slurm::sinfo_argv())));
}

Result<v1::SlurmNode> SlurmClient::node(const std::string& name) const {
  for (const v1::SlurmNode& node : TRY(slurm::parse_sinfo(TRY(call(slurm::sinfo_argv(name)))))) {
    if (node.name() == name) return node;
  }
  return fail("node_unknown", "slurmctld does not know the node {}", name);
}

Result<slurm::Queue> SlurmClient::queue(std::string_view node) const {
  return slurm::parse_squeue(TRY(call(slurm::squeue_argv(node))));
}

Result<size_t> SlurmClient::count_jobs_in(const std::string& partition) const {
  return lines(TRY(call({"squeue", "--noheader", "--all", "--format=%i", "--partition=" + partition}))).size();
}

Result<std::map<std::string, std::string>> SlurmClient::partitions() const {
  std::map<std::string, std::string> states;
  for (const std::string& row : lines(TRY(call({"sinfo", "--noheader", "--all", "--summarize", "--format=%R %a"})))) {
    const Strings fields = words(row);
    if (fields.size() != 2) return fail("unreadable_slurm_output", "sinfo gave {} as a partition", quote(row));
    states[fields[0]] = fields[1];
  }
  return states;
}

Result<bool> SlurmClient::has_starting_jobs() const {
  const Strings rows = lines(TRY(call({"squeue", "--noheader", "--all", "--states=RUNNING", "--format=%M %r"})));
  return std::ranges::any_of(rows, [](const std::string& row) {
    return includes(Strings{"0:00", "0:01", "0:02"}, split(row, ' ').front()) || row.ends_with(" Prolog");
  });
}

// It learns a node's version only from a registration. An idle node is "unknown" until then, and gets no job.
Result<bool> SlurmClient::has_unregistered_busy_nodes() const {
  const Strings rows =
      lines(TRY(call({"sinfo", "--noheader", "--all", "--Node", "--Format=StateComplete:|,Version:"})));
  return std::ranges::any_of(rows, [](const std::string& row) {
    const Strings fields = split(row, '|', 2);
    const slurm::NodeState state(fields.front());
    const bool is_out = state.down() || state.has("future") || state.has("powered_down");
    return trim(fields.back()) == "N/A" && state.responding() && !is_out;
  });
}

Result<bool> SlurmClient::runs_on(std::string_view slurm_conf) const {
  TRY(sys::write_file(conf_, slurm_conf));
  const auto shown = call({"scontrol", "show", "config"});
  TRY(sys::remove_file(conf_));
  return std::ranges::any_of(lines(TRY(shown)),
                             [](const std::string& line) { return words(line) == Strings{"HASH_VAL", "=", "Match"}; });
}

Result<> SlurmClient::set_partition_state(const std::string& partition, std::string_view state) const {
  TRY(call({"scontrol", "update", "PartitionName=" + partition, fmt::format("State={}", state)}));
  return {};
}

Result<> SlurmClient::drain(const std::string& nodes, std::string_view reason) const {
  TRY(call({"scontrol", "update", "NodeName=" + nodes, "State=DRAIN", fmt::format("Reason={}", reason)}));
  return {};
}

Result<> SlurmClient::resume(const std::string& node) const {
  TRY(call({"scontrol", "update", "NodeName=" + node, "State=RESUME"}));
  return {};
}

Result<> SlurmClient::cancel(const std::vector<v1::Job>& jobs) const {
  Strings argv{"scancel", "--quiet"};
  for (const v1::Job& job : jobs) argv.push_back(job.id());
  if (!jobs.empty()) TRY(call(argv));
  return {};
}

Result<> SlurmClient::reconfigure() const {
  TRY(call({"scontrol", "reconfigure"}));
  return {};
}

Result<std::string> SlurmClient::call(Strings argv) const {
  // Without its file a command waits a minute for one to appear.
  if (!sys::path_exists(conf_)) return fail("not_configured", "this machine has not been told where slurmctld is");
  return sys::output_of({.argv = std::move(argv), .deadline = 20s, .environment = {"SLURM_CONF=" + conf_.native()}});
}

}  // namespace sublet::agent
