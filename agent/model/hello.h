// What an agent tells each controller of itself, on connecting.
#pragma once

#include "common/base/time.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::agent {

// It holds no secret, and none of Slurm's files.
v1::Hello hello_of(const std::string& name, const v1::Assignment& assignment, Time now);

}  // namespace sublet::agent
