#include "controller/plan/reach.h"

#include "common/base/messages.h"

namespace sublet::controller {
namespace {

// Of the head, these are in every member's assignment.
auto shared_facts(const v1::MachineRecord& head) {
  return std::tuple(head.hostname(), head.address(), head.slurm_version(), head.slurm_uid());
}

auto shared_facts(const v1::ClusterRecord& cluster) { return std::tuple(cluster.end_jobs(), cluster.has_recovery()); }

bool bears_on_files(const v1::MachineRecord& before, const v1::MachineRecord& after) {
  if (before.has_hardware() != after.has_hardware()) return true;
  return after.has_hardware() && (before.address() != after.address() || !same(before.hardware(), after.hardware()) ||
                                  !same(before.cgroups(), after.cgroups()));
}

}  // namespace

Reach reach_of(const State& state, const Delta& delta) {
  Reach reach;
  reach.everyone = delta.settings || (delta.cluster && shared_facts(*delta.cluster) != shared_facts(state.cluster));
  for (const auto& [name, after] : delta.machines) {
    const auto* before = state.machine(name);
    reach.machines.insert(name);
    if (!before || bears_on_files(*before, after)) reach.files = true;
    if (before && name == state.layout.head && shared_facts(*before) != shared_facts(after)) reach.everyone = true;
  }
  for (const auto& [name, id] : delta.removed) reach.machines.insert(name);
  for (const auto& [name, loan] : delta.loans) reach.machines.insert(name);
  reach.files = reach.files || reach.everyone || !delta.removed.empty();
  return reach;
}

}  // namespace sublet::controller
