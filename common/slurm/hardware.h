// A machine's hardware as Slurm is told of it: what may be written, and when a new report differs enough to matter.
#pragma once

#include <cstdint>
#include <string>

#include "common/base/result.h"
#include "sublet/v1/common.pb.h"

namespace sublet::slurm {

inline constexpr int kMaxGpus = 64;

// RealMemory for a machine with this total: 2% less, at least 256 MiB less (but no more than a quarter), and rounded
// down. A node that registers even 1 MiB under RealMemory is drained, and totals drift between boots.
uint32_t memory_with_margin(uint32_t total_mib);

// Whether all of it is fit for slurm.conf, gres.conf and a terminal. Error: "invalid_hardware".
Result<> check_hardware(const v1::Hardware& hardware);

struct HardwareChange {
  enum Kind {
    same,     // The kept hardware still describes the machine. Memory may have drifted, and UUIDs changed.
    changed,  // The files need the reported hardware, and nothing is lost by that.
    shrunk,   // CPUs, memory or GPUs are missing. Takes precedence.
  };

  Kind kind = same;
  std::string description;  // "CPUs went from 96 to 48; GPU /dev/nvidia3 (h100, 0000:70:00.0) is missing"
};

HardwareChange compare_hardware(const v1::Hardware& kept, const v1::Hardware& reported);

}  // namespace sublet::slurm
