// The handover's rules, as one pure function.
//
// What keeps one tenant at a time:
//   - The gate opens only in `lent`, after this boot has seen the owner barred, stopped and off the GPUs.
//   - The bar lifts only in `restoring` and after. That is reached from `reclaiming`, with the gate shut and the
//     machine proved empty, or from `vacating` or `maintenance`, in which no job has been admitted since the last
//     proof or boot.
//   - A phase is saved before anything is done in it.
#pragma once

#include "agent/handover/situation.h"

namespace sublet::agent {

Step next_step(const v1::HandoverState& state, const Wanted& wanted, const Facts& facts);

}  // namespace sublet::agent
