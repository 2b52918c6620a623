#include "agent/features/feature.h"

#include <algorithm>

namespace sublet::agent {

Result<> note_if_not_running(Host& host, const std::string& unit) {
  if (includes(host.state->started_units(), unit) || TRY(host.systemd.show_one(unit)).running()) return {};
  return host.state.change([&](v1::HostState& state) { state.add_started_units(unit); });
}

Result<> stop_if_ours(Host& host, const std::string& unit) {
  if (!includes(host.state->started_units(), unit)) return {};
  TRY(host.systemd.retire(unit));
  return host.state.change([&](v1::HostState& state) {
    auto& units = *state.mutable_started_units();
    units.erase(std::find(units.begin(), units.end(), unit));
  });
}

}  // namespace sublet::agent
