// What this machine has to offer: CPUs, memory, GPUs and cgroups.
#pragma once

#include <optional>
#include <vector>

#include "common/sys/files.h"
#include "common/sys/process.h"
#include "sublet/v1/common.pb.h"

namespace sublet::agent {

struct Probe {
  // Absent when any part failed, and then `holds` says why. What is here has passed slurm::check_hardware.
  std::optional<v1::Hardware> hardware;
  bool from_slurmd = false;  // Otherwise slurmd is not installed, and CPUs and memory are the kernel's view.
  v1::Cgroups cgroups;       // Version 0 where none is mounted.
  // All block jobs: cpu_probe_failed, gpu_probe_failed, gpu_driver_mismatch, gpu_mig_enabled, gpu_device_missing.
  // Only with the last can the hardware be present; slurmd must not be started while it stands.
  std::vector<v1::Hold> holds;
};

// Reads /proc, /sys and /dev under `root` ("/" on a real machine). Each tool has 20 seconds, and at most three run.
Probe probe_machine(const sys::Path& root, const sys::Runner& run);

}  // namespace sublet::agent
