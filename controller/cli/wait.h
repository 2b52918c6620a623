// --wait: asking the controller how far a goal has come, until it is reached.
#pragma once

#include <ostream>

#include "controller/cli/api.h"

namespace sublet::cli {

// Shows each change of progress, and outlasts a controller that is away or a change of leader. Errors include "stuck"
// and "timed_out".
Result<> await_goal(Api& api, const v1::Goal& goal, std::optional<Duration> timeout, std::ostream& progress);

}  // namespace sublet::cli
