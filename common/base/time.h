// Times and durations: as people type them, as they are shown, and as messages carry them.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <chrono>
#include <string>
#include <string_view>

#include "common/base/result.h"

namespace sublet {

using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;
using Time = Clock::time_point;
using Duration = std::chrono::milliseconds;
// For deadlines, which a step of the wall clock must not move.
using SteadyClock = std::chrono::steady_clock;

// "90s", "10m", "1h30m", "7d"; at most ten years. A bare number is refused, since its unit would be a guess.
Result<Duration> parse_duration(std::string_view text);
// The two largest units: "1h30m", "45s".
std::string format_duration(Duration duration);
// "2027-01-15T07:00:00Z"
std::string format_time(Time time);

google::protobuf::Timestamp to_timestamp(Time time);
// Clamped to the years 1970 to 2200, since a peer may send anything.
Time from_timestamp(const google::protobuf::Timestamp& timestamp);

}  // namespace sublet
