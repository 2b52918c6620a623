// The text of slurm.conf.
#pragma once

#include <vector>

#include "controller/model/state.h"

namespace sublet::controller {

// Machines with kept hardware, in natural order.
using PlannedNodes = std::vector<const v1::MachineRecord*>;

// There must be a head, and at least one node. Every release from 22.05 on reads the result.
std::string slurm_conf(const State& state, const PlannedNodes& nodes);

}  // namespace sublet::controller
