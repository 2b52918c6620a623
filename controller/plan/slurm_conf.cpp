#include "controller/plan/slurm_conf.h"

#include "controller/settings/slurm_keys.h"

namespace sublet::controller {
namespace {

using Lines = std::vector<ConfLine>;

constexpr const char* kGate = "/usr/libexec/sublet/sublet-gate";

Lines fixed_lines(const State& state) {
  const v1::MachineRecord& head = *state.head();
  return {
      {"ClusterName", state.layout.cluster_name},
      {"SlurmctldHost", fmt::format("{}({})", head.hostname(), head.address())},
      {"SlurmUser", "slurm"},
      {"AuthType", "auth/munge"},
      {"StateSaveLocation", "/var/lib/slurm/slurmctld/" + state.layout.cluster_name},
      {"SlurmdSpoolDir", "/var/lib/slurm/slurmd"},
      {"SlurmctldPidFile", "/var/lib/slurm/slurmctld/slurmctld.pid"},
      {"SlurmdPidFile", "/run/slurmd.pid"},
      {"SlurmctldLogFile", "/var/log/slurm/slurmctld.log"},
      {"SlurmdLogFile", "/var/log/slurm/slurmd.log"},
      {"ProctrackType", "proctrack/cgroup"},
      {"TaskPlugin", "task/cgroup"},
      {"SelectType", "select/cons_tres"},
      {"GresTypes", "gpu"},
      // With 2, Slurm undoes an administrator's `state=down` by itself.
      {"ReturnToService", "1"},
      {"Prolog", kGate},
      {"Epilog", kGate},
      {"AccountingStorageType", "accounting_storage/slurmdbd"},
      {"AccountingStorageHost", head.address()},
  };
}

// Without these, accounting records no GPUs.
std::string tracked_resources(const PlannedNodes& nodes) {
  std::set<std::string> resources{"gres/gpu"};
  for (const auto* node : nodes) {
    for (const auto& gpu : node->hardware().gpus()) resources.insert("gres/gpu:" + gpu.type());
  }
  return join(resources, ",");
}

// Lists to which the site may add.
Lines list_lines(const PlannedNodes& nodes) {
  return {
      {"SlurmctldParameters", "enable_configless"},
      // Without DeferBatch, a user's login scripts run before the gate is asked.
      {"PrologFlags", "Alloc,Contain,DeferBatch"},
      {"SchedulerParameters", "batch_sched_delay=0,nohold_on_prolog_fail"},
      {"AccountingStorageTRES", tracked_resources(nodes)},
  };
}

// Without a default, a job that names no memory takes a node's whole, and shuts out its other GPUs.
uint32_t least_memory_per_cpu(const PlannedNodes& nodes) {
  uint32_t least = UINT32_MAX;
  for (const auto* node : nodes) {
    least = std::min(least, node->hardware().memory_mib() / std::max(node->hardware().cpus(), 1U));
  }
  return std::max(least, 1U);
}

// Each gives way to the site's line for its key, or for a key that Slurm would ignore beside it.
Lines default_lines(const PlannedNodes& nodes, const Lines& site) {
  struct Default {
    ConfLine line;
    Strings rivals;
  };
  const std::vector<Default> defaults{
      {{"SelectTypeParameters", "CR_Core_Memory"}},
      {{"DefMemPerCPU", std::to_string(least_memory_per_cpu(nodes))}, {"DefMemPerNode", "DefMemPerGPU"}},
      {{"MpiDefault", "none"}},
      {{"PropagateResourceLimitsExcept", "MEMLOCK"}, {"PropagateResourceLimits"}},
      {{"JobAcctGatherType", "jobacct_gather/linux"}},
  };
  Lines kept;
  for (const auto& entry : defaults) {
    const auto overrides = [&](const ConfLine& own) {
      return own.key == entry.line.key || includes(entry.rivals, own.key);
    };
    if (std::ranges::none_of(site, overrides)) kept.push_back(entry.line);
  }
  return kept;
}

void add_to_list(std::string& list, const std::string& values) {
  for (const auto& value : split(values, ',')) {
    if (!value.empty() && !includes(split(lower(list), ','), lower(value))) list += "," + value;
  }
}

// Moves the site's values for these lists into them.
Lines merged(Lines lists, Lines& site) {
  for (auto& list : lists) {
    for (const auto& own : site) {
      if (own.key == list.key) add_to_list(list.value, own.value);
    }
    std::erase_if(site, [&](const ConfLine& own) { return own.key == list.key; });
  }
  return lists;
}

std::string gres_of(const v1::Hardware& hardware) {
  std::map<std::string, int> counts;
  for (const auto& gpu : hardware.gpus()) ++counts[gpu.type()];
  Strings kinds;
  for (const auto& [type, count] : counts) kinds.push_back(fmt::format("gpu:{}:{}", type, count));
  return kinds.empty() ? "" : " Gres=" + join(kinds, ",");
}

// A node has no State: Slurm would apply it again at every restart, over the real one.
ConfLine node_line(const v1::MachineRecord& node) {
  const v1::Hardware& hardware = node.hardware();
  return {
      "NodeName",
      fmt::format("{} NodeAddr={} CPUs={} Boards={} SocketsPerBoard={} CoresPerSocket={} ThreadsPerCore={} "
                  "RealMemory={}{}",
                  node.name(), node.address(), hardware.cpus(), hardware.boards(), hardware.sockets_per_board(),
                  hardware.cores_per_socket(), hardware.threads_per_core(), hardware.memory_mib(), gres_of(hardware))};
}

Lines node_lines(const Layout& layout, const PlannedNodes& nodes) {
  Lines lines;
  Strings names;
  for (const auto* node : nodes) {
    lines.push_back(node_line(*node));
    names.push_back(node->name());
  }
  lines.push_back(
      {"PartitionName", fmt::format("{} Nodes={} Default=YES", layout.partition, slurm::compress_hostlist(names))});
  return lines;
}

Lines site_lines(const State& state) {
  const auto is_planned = [&](const std::string& name) {
    return state.machine(name) && state.machine(name)->has_hardware();
  };
  Lines site;
  for (const auto& text : state.settings.slurm().extra()) {
    ConfLine& line = site.emplace_back(split_conf_line(text));
    if (line.key == "PartitionName") line.value = with_known_nodes(line.value, is_planned);
  }
  return site;
}

std::string text_of(const Lines& lines) {
  std::string text;
  for (const auto& line : lines) text += fmt::format("{}={}\n", line.key, line.value);
  return text;
}

}  // namespace

std::string slurm_conf(const State& state, const PlannedNodes& nodes) {
  Lines site = site_lines(state);
  const Lines lists = merged(list_lines(nodes), site);
  Strings parts{text_of(fixed_lines(state)) + text_of(lists) + text_of(default_lines(nodes, site))};
  if (!site.empty()) parts.push_back("# From slurm.extra\n" + text_of(site));
  parts.push_back(text_of(node_lines(state.layout, nodes)));
  return join(parts, "\n");
}

}  // namespace sublet::controller
