// The time between the proof that the store has lost writes and `sublet recover --confirm`.
#pragma once

#include "controller/model/live.h"

namespace sublet::controller {

// It showed what the store had lost, and no administrator has confirmed what was adopted from it.
bool awaits_confirmation(const v1::MachineRecord& machine);
// Whether the machine is to get no assignment.
bool is_withheld(const Situation& situation, const v1::MachineRecord& machine);
// Whether `sublet recover --confirm` has anything to do. O(N).
bool is_recovering(const State& state);

// A word on a machine's tenant would be neither sent nor safe from the next adoption, so it is refused.
Result<> check_not_withheld(const Situation& situation, const NameSet& names);

}  // namespace sublet::controller
