// Whether a sweep exercised enough for its silence to mean anything.
#pragma once

#include "common/base/text.h"
#include "test/sim/run.h"

namespace sublet::sim {

// What happened too seldom in so many seeds. Too few seeds to tell give nothing.
Strings too_rare(const Tally& tally, uint64_t seeds);

}  // namespace sublet::sim
