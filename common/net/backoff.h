// How long to wait before trying a link again.
#pragma once

#include "common/base/time.h"

namespace sublet::net {

struct Backoff {
  Duration first = 200ms;
  Duration longest = 5s;
  Duration stable_after = 10s;  // A link that lasted less counts as a failure, so that a refused agent does not spin.
};

// Doubles with each failure, from `first` at none up to `longest`. `jitter`, from 0 to 1, picks a point between half of
// that and all of it, so that a fleet does not return in step.
Duration retry_delay(const Backoff& backoff, unsigned failures, double jitter);
// With a random jitter.
Duration retry_delay(const Backoff& backoff, unsigned failures);

}  // namespace sublet::net
