#include "common/net/backoff.h"

#include <algorithm>
#include <random>

namespace sublet::net {

Duration retry_delay(const Backoff& backoff, unsigned failures, double jitter) {
  constexpr unsigned kMostDoublings = 20;
  const Duration whole = std::min(backoff.first * (1U << std::min(failures, kMostDoublings)), backoff.longest);
  return std::chrono::round<Duration>(whole * (1 + std::clamp(jitter, 0.0, 1.0)) / 2);
}

Duration retry_delay(const Backoff& backoff, unsigned failures) {
  thread_local std::minstd_rand generator(std::random_device{}());
  return retry_delay(backoff, failures, std::uniform_real_distribution<>()(generator));
}

}  // namespace sublet::net
