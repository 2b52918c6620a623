// What a change will cost Slurm's daemons, said before it is made.
#pragma once

#include "controller/model/live.h"

namespace sublet::controller {

// A sentence for each, such as "slurmctld restarts; no job is affected". It counts nodes that will enter or leave
// slurm.conf only later, once their agents have done their part.
Strings forecast_restarts(const Situation& situation, const Delta& delta);

}  // namespace sublet::controller
