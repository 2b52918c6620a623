// The type under which Slurm, and the price list, know a GPU.
#pragma once

#include <string>
#include <string_view>

#include "common/base/result.h"

namespace sublet::agent {

// "NVIDIA H100 80GB HBM3" is "h100", and "NVIDIA GeForce RTX 3090 Ti" is "rtx3090ti": the model, without brand, memory
// size or form factor. People's job scripts name these, so a name's type must never change.
// An empty name, or nvidia-smi's "[Unknown Error]", is the error "gpu_probe_failed".
Result<std::string> gpu_type(std::string_view name);

}  // namespace sublet::agent
