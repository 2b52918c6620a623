// How far the machines have come towards what `--wait` waits for.
#pragma once

#include "controller/model/live.h"

namespace sublet::controller {

// An agent's word counts only when it answers the last assignment that it was sent.
Result<v1::GoalProgress> view_progress(const Situation& situation, const v1::Goal& goal);

// Those of the goal's machines that wait for an administrator.
NameSet held_machines(const Situation& situation, const v1::Goal& goal);

}  // namespace sublet::controller
