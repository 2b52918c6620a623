#include "agent/features/feature.h"

#include <algorithm>

namespace sublet::agent {

Result<> note_whose(Host& host, const std::string& name) {
  if (includes(host.state->started_units(), name) || includes(host.state->found_units(), name)) return {};
  const Unit unit = TRY(host.systemd.show_one(name));
  const bool in_use = unit.enabled || !unit.stopped();
  return host.state.change(
      [&](v1::HostState& state) { in_use ? state.add_found_units(name) : state.add_started_units(name); });
}

Result<> stop_if_ours(Host& host, const std::string& name) {
  if (includes(host.state->started_units(), name)) TRY(host.systemd.retire(name));
  return host.state.change([&](v1::HostState& state) {
    for (auto* units : {state.mutable_started_units(), state.mutable_found_units()}) {
      units->erase(std::remove(units->begin(), units->end(), name), units->end());
    }
  });
}

}  // namespace sublet::agent
