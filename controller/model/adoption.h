// What the controller takes over from an agent that proves its store to have lost writes. It only ever adds to the
// cluster, so that nothing which runs is taken away; recovery.h has what follows.
#pragma once

#include "controller/model/live.h"
#include "controller/model/occasion.h"

namespace sublet::controller {

// Empty unless the Hello shows a stamp that the store never issued, or comes from a machine that it never admitted.
// The machine must not be a removed one. A Hello that cannot be true is the error "malformed".
Result<Delta> adopt(const Situation& situation, const std::string& machine_id, const v1::Hello& hello, Time now);

// The same for an agent too old to say what it holds, going by its report. Empty once that has been adopted.
Delta adopt_reported(const Situation& situation, const v1::MachineRecord& machine);

}  // namespace sublet::controller
