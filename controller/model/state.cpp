#include "controller/model/state.h"

#include "controller/settings/settings.h"

namespace sublet::controller {
namespace {

NameSet to_set(const Strings& names) { return {names.begin(), names.end()}; }

template <typename Map, typename Changes>
void put_or_erase(Map& map, const Changes& changes) {
  for (const auto& [key, value] : changes) {
    if (value) {
      map[key] = *value;
    } else {
      map.erase(key);
    }
  }
}

void put_machine(State& state, const v1::MachineRecord& machine) {
  state.machines[machine.name()] = machine;
  state.name_by_id[machine.id()] = machine.name();
  state.name_by_key[machine.key_fingerprint()] = machine.name();
}

void forget_machine(State& state, const std::string& name, const std::string& id) {
  if (const auto* machine = state.machine(name)) state.name_by_key.erase(machine->key_fingerprint());
  state.name_by_id.erase(id);
  state.machines.erase(name);
  state.removed_ids.insert(id);
  state.removed_names.insert(name);
}

}  // namespace

std::string hostlist_of(const NameSet& names) { return slurm::compress_hostlist({names.begin(), names.end()}); }

Result<NameSet> names_in(std::string_view hostlist) { return to_set(TRY(slurm::expand_hostlist(hostlist))); }

Layout::Layout(const v1::Settings& settings)
    : enabled(settings.slurm().enabled()),
      all_nodes(settings.slurm().all_nodes()),
      cluster_name(controller::cluster_name(settings)),
      partition(controller::partition(settings)),
      head(settings.slurm().head()),
      nodes(to_set(named_nodes(settings))),
      logins(to_set(login_nodes(settings))),
      owners(settings) {}

bool Delta::empty() const {
  return !settings && !cluster && machines.empty() && removed.empty() && loans.empty() && tokens.empty() &&
         history.empty();
}

const v1::MachineRecord* State::machine(std::string_view name) const {
  const auto found = machines.find(name);
  return found == machines.end() ? nullptr : &found->second;
}

const v1::Loan* State::loan(std::string_view name) const {
  const auto found = loans.find(name);
  return found == loans.end() ? nullptr : &found->second;
}

void State::apply(const Delta& delta) {
  stamp.set_revision(stamp.revision() + 1);
  if (delta.settings) {
    ++settings_version;
    settings = *delta.settings;
    layout = Layout(settings);
  }
  if (delta.cluster) cluster = *delta.cluster;
  for (const auto& [name, record] : delta.machines) put_machine(*this, record);
  for (const auto& [name, id] : delta.removed) forget_machine(*this, name, id);
  put_or_erase(loans, delta.loans);
  put_or_erase(tokens, delta.tokens);
}

}  // namespace sublet::controller
