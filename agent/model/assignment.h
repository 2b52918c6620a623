// What the agent makes of an assignment that arrives.
#pragma once

#include "common/base/result.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::agent {

// The assignment to follow from now on: `received`, with the sections that it lacks taken from `held`.
// An older stamp is refused, and so is a name that could escape the file or path that it goes into.
Result<v1::Assignment> accept_assignment(const v1::Assignment& held, v1::Assignment received);

}  // namespace sublet::agent
