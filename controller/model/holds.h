// What is wrong or awaited on a machine, as its agent and the controller see it.
#pragma once

#include <vector>

#include "controller/model/live.h"

namespace sublet::controller {

using Holds = std::vector<v1::Hold>;

// Faults that the agent cannot see for itself, and so is told of.
Holds advised_holds(const Situation& situation, const v1::MachineRecord& machine);

// The controller's and every lane's; those that block something come first. The name need not have joined.
Holds all_holds(const Situation& situation, std::string_view name);

// The same, without those of a lane that has not yet seen the last assignment, which may have mended them.
Holds current_holds(const Situation& situation, std::string_view name);

}  // namespace sublet::controller
