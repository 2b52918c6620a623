// The parts of probe_machine.
#pragma once

#include <expected>
#include <vector>

#include "agent/probe/probe.h"

namespace sublet::agent {

inline constexpr Duration kProbeDeadline = 20s;

// What a part found, or the hold that says why it could not.
template <typename T = void>
using Probed = std::expected<T, v1::Hold>;

struct Processors {
  v1::Hardware hardware;  // All but the GPUs.
  bool from_slurmd = false;
};

Result<Processors> probe_processors(const sys::Path& root, const sys::Runner& run);

// In the order of their device files, which need not exist yet.
Probed<std::vector<v1::Gpu>> probe_gpus(const sys::Path& root, const sys::Runner& run);

v1::Hold device_missing_hold(std::string_view file);

v1::Cgroups probe_cgroups(const sys::Path& root);

}  // namespace sublet::agent
