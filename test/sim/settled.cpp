// What must hold once the faults have stopped: the machines and Slurm are as the leader's record wants them.
#include "common/base/messages.h"
#include "test/sim/world.h"

namespace sublet::sim {
namespace {

using controller::State;

v1::Phase wanted_phase(const State& record, const Host& host) {
  const bool is_named = record.layout.nodes.contains(host.name) || (record.layout.all_nodes && host.has_gpus);
  if (!record.layout.enabled || !is_named) return v1::PHASE_NONE;
  if (record.machine(host.name)->has_maintenance()) return v1::PHASE_MAINTENANCE;
  return record.loan(host.name) ? v1::PHASE_LENT : v1::PHASE_OWNED;
}

std::string_view amiss_on_machine(const Host& host, v1::Phase phase) {
  const bool is_owners = phase == v1::PHASE_NONE || phase == v1::PHASE_OWNED;
  if (host.has_gpus && is_owners && host.memory.owner != Host::Unit::running) return "its owner does not run";
  if (!is_owners && host.owner_works()) return "its owner runs";
  if (host.disk.barred == is_owners) return is_owners ? "its owner is barred" : "its owner is not barred";
  if (host.memory.gate_open != (phase == v1::PHASE_LENT)) return "its gate is wrong";
  if (phase != v1::PHASE_LENT && !host.memory.jobs.empty()) return "a job runs there";
  if (phase == v1::PHASE_NONE && host.memory.slurmd_started) return "slurmd runs there";
  return "";
}

std::string_view amiss_in_slurm(const Slurm& slurm, const Host& host, v1::Phase phase) {
  const Slurm::Node* node = slurm.runs() ? slurm.node(host.name) : nullptr;
  if (phase == v1::PHASE_NONE) return node ? "Slurm still has it" : "";
  if (!node) return "Slurm does not have it";
  if (phase != v1::PHASE_MAINTENANCE && !(node->responding && host.memory.slurmd_runs))
    return "it does not answer Slurm";
  if (node->admins_drain != 0) return "";
  if (phase == v1::PHASE_LENT) return node->in_service() ? "" : "Slurm has it out of service";
  return node->drain ? "" : "Slurm does not have it drained";
}

std::string_view amiss_in_agent(const Agent* agent, const controller::Situation& leader, const Host& host) {
  if (!agent || !agent->view().connected) return "its agent is not connected";
  const v1::Report& report = agent->view().report;
  if (!report.handover().progress().settled()) return "its handover has not come to rest";
  if (!report.head().progress().settled()) return "its head lane has not come to rest";
  if (!leader.presence(host.name).is_current(report.handover().progress())) return "it does not follow the leader";
  return leader.state.machine(host.name)->phase() == report.handover().phase() ? "" : "the record has another phase";
}

}  // namespace

std::optional<std::string> unsettled(const World& world) {
  const controller::Controller* leader = world.controllers.sole_leader();
  if (!leader) return "there is not exactly one controller";
  if (world.controllers.awaits_confirmation()) return "a recovery still waits to be confirmed";
  const State& record = leader->state();
  for (const Host& host : world.hosts) {
    const v1::Phase wanted = wanted_phase(record, host);
    const v1::Phase phase = host.disk.handover.phase();
    if (phase != wanted) return fmt::format("{} is {}, not {}", host.name, phase_name(phase), phase_name(wanted));
    for (const std::string_view amiss : {amiss_on_machine(host, phase), amiss_in_slurm(world.slurm, host, phase),
                                         amiss_in_agent(world.agent_of(host), leader->situation(), host)}) {
      if (!amiss.empty()) return fmt::format("{} is {}, but {}", host.name, phase_name(phase), amiss);
    }
  }
  if (world.slurm.runs() != record.layout.enabled) return "slurmctld is not as the settings say";
  if (world.slurm.runs() && world.slurm.partition_is_down) return "the partition is down";
  return std::nullopt;
}

}  // namespace sublet::sim
