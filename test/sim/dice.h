// A run's only source of chance. It is SplitMix64, so a seed gives the same run with every library.
#pragma once

#include <cstdint>
#include <iterator>

#include "common/base/time.h"

namespace sublet::sim {

// Throw at most once in an expression whose order of evaluation is open, such as a call's arguments.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  uint64_t below(uint64_t bound) { return next() % bound; }
  bool one_in(uint64_t odds) { return below(odds) == 0; }

  Duration between(Duration least, Duration most) {
    return least + Duration(below(static_cast<uint64_t>((most - least).count()) + 1));
  }

  // Each halving of `most` is as likely as the next, so both the brief and the long are common.
  Duration up_to(Duration most) {
    const Duration scale = most / (1U << below(8));
    return between(0ms, scale);
  }

  template <typename Range>
  auto& pick(Range& range) {
    return *std::next(range.begin(), static_cast<std::ptrdiff_t>(below(range.size())));
  }

 private:
  uint64_t next() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }

  uint64_t state_;
};

}  // namespace sublet::sim
