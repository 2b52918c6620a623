// The `slurm` user, which must have the head's UID on every machine.
#pragma once

#include "agent/features/feature.h"

namespace sublet::agent {

// Makes the user where there is none, before a package can choose another UID. One that exists is never changed.
Result<Obstacle> keep_slurm_account(Host& host);

}  // namespace sublet::agent
