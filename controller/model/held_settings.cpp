#include "controller/model/held_settings.h"

#include "common/base/time.h"
#include "controller/settings/settings.h"
#include "controller/settings/units.h"

namespace sublet::controller {
namespace {

void add_names(std::string& hostlist, const NameSet& more) {
  NameSet names = names_in(hostlist).value_or(NameSet());
  const size_t before = names.size();
  names.insert(more.begin(), more.end());
  if (names.size() != before) hostlist = hostlist_of(names);
}

// A node knows the head only by its host name. One that has not been heard from is named by that for the time being.
std::string head_of(const State& state, const std::string& name, const v1::Held& held) {
  if (held.head()) return name;
  if (state.head() && state.head()->hostname() == held.head_hostname()) return state.layout.head;
  for (const auto& [other, machine] : state.machines) {
    if (machine.hostname() == held.head_hostname()) return other;
  }
  return held.head_hostname();
}

void leave_other_owners(v1::Settings& settings, const std::string& name, const std::string& owner) {
  auto& owners = *settings.mutable_owners();
  for (auto other = owners.begin(); other != owners.end();) {
    if (other->first != owner) take_out(*other->second.mutable_nodes(), {name});
    other = other->second.nodes().empty() ? owners.erase(other) : std::next(other);
  }
}

}  // namespace

void take_cluster(v1::Settings& settings, const State& state, const std::string& name, const v1::Held& held) {
  auto& slurm = *settings.mutable_slurm();
  slurm.set_enabled(true);
  if (held.head() || !held.head_hostname().empty()) slurm.set_head(head_of(state, name, held));
  if (held.cluster_name() != cluster_name(settings)) slurm.set_cluster_name(held.cluster_name());
}

void take_part(v1::Settings& settings, const State& state, const std::string& name, const v1::Held& held) {
  auto& slurm = *settings.mutable_slurm();
  NameSet nodes = name == slurm.head() ? names_in(held.nodes()).value_or(NameSet()) : NameSet();
  std::erase_if(nodes,
                [&](const std::string& node) { return state.machine(node) && state.machine(node)->has_hardware(); });
  if (held.node()) nodes.insert(name);
  if (!slurm.all_nodes()) add_names(*slurm.mutable_nodes(), nodes);
  if (held.login()) add_names(*slurm.mutable_login_nodes(), {name});
}

void take_owner(v1::Settings& settings, const std::string& name, const v1::Owner& owner, OwnerShare share) {
  leave_other_owners(settings, name, owner.name());
  const bool is_new = !settings.owners().contains(owner.name());
  v1::OwnerSettings& kept = (*settings.mutable_owners())[owner.name()];
  add_names(*kept.mutable_nodes(), {name});
  if (!is_new && share == OwnerShare::nothing) return;
  for (const std::string& unit : owner.units()) {
    if (std::ranges::count(kept.units(), unit, full_unit_name) == 0) kept.add_units(unit);
  }
  if (!is_new && share != OwnerShare::all) return;
  kept.set_vacate(owner.vacate_hook());
  kept.set_restore(owner.restore_hook());
  kept.set_ready_url(owner.ready_url());
  *kept.mutable_gpu_ignore() = owner.gpu_ignore();
  if (OwnerIndex(settings).find(name)->timeout_seconds() != owner.timeout_seconds()) {
    kept.set_timeout(fmt::format("{}s", owner.timeout_seconds()));
  }
}

}  // namespace sublet::controller
