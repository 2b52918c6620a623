// munge and MariaDB may have been here before Sublet. This comes before the packages, to note whether they were.
#pragma once

#include "agent/features/feature.h"

namespace sublet::agent {

// A MariaDB that Sublet installs listens on this machine alone from its first start. Another's keeps its settings.
class HelperDaemons final : public Feature {
 public:
  Result<Obstacle> keep(Host& host) override;
  Result<> release(Host& host) override;
};

}  // namespace sublet::agent
