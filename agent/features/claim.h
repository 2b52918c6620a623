// Takes charge of Slurm on this machine, unless somebody else has.
#pragma once

#include "agent/features/feature.h"

namespace sublet::agent {

// The first file that shows another's Slurm configuration, if there is one.
std::optional<sys::Path> find_foreign_configuration(const Paths& paths);

class Claim final : public Feature {
 public:
  Result<Obstacle> keep(Host& host) override;
  Result<> release(Host& host) override;
};

}  // namespace sublet::agent
