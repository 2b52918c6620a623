// The small files and directories around an installed Slurm.
#pragma once

#include "agent/features/feature.h"

namespace sublet::agent {

// Slurm's directories, which Red Hat's packages do not make; the exemption from needrestart; and, on a login node,
// the slurm.conf that lets people submit.
class SlurmFiles final : public Feature {
 public:
  Result<Obstacle> keep(Host& host) override;
  Result<> release(Host& host) override;
};

}  // namespace sublet::agent
