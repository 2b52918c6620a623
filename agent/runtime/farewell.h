// The last word of a machine that has left, said once its agent has stopped.
#pragma once

#include "agent/model/paths.h"
#include "sublet/v1/agent_state.pb.h"

namespace sublet::agent {

// Sends the last report, and gives whether a controller confirmed in a few seconds that it has forgotten the machine.
Result<bool> say_farewell(const Paths& paths, const v1::Identity& identity, const v1::Assignment& held,
                          const v1::Report& report);

}  // namespace sublet::agent
