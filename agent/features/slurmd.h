// Lets slurmd start only when the handover says so. It comes before the packages, which start slurmd as they install.
#pragma once

#include "agent/features/feature.h"

namespace sublet::agent {

// The options file of slurmd. It stands for all that slurmd reads only at its start, so that a change restarts it.
std::string slurmd_options(const std::string& node_name, const v1::Assignment& assignment);

class SlurmdUnit final : public Feature {
 public:
  Result<Obstacle> keep(Host& host) override;
  Result<> release(Host& host) override;
};

}  // namespace sublet::agent
