#include "common/base/time.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "common/base/text.h"

namespace sublet {
namespace {

using Unit = std::pair<char, Duration>;
constexpr std::array<Unit, 4> kUnits{{{'d', 24h}, {'h', 1h}, {'m', 1min}, {'s', 1s}}};
constexpr Duration kLongest = 24h * 3650;
constexpr int64_t kYear2200 = 7'258'118'400;

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  std::string_view rest = trim(text);
  Duration total{};
  const auto* unit = kUnits.begin();
  do {
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const auto count = parse_number<uint32_t>(rest.substr(0, digits));
    unit = std::ranges::find(unit, kUnits.end(), digits < rest.size() ? rest[digits] : '?', &Unit::first);
    if (!count || unit == kUnits.end()) {
      return fail("invalid_duration", "{} is not a duration: write it like 90s, 10m, 1h30m or 7d", quote(text));
    }
    total += *count * (unit++)->second;
    rest = trim(rest.substr(digits + 1));
  } while (!rest.empty());
  if (total > kLongest) return fail("invalid_duration", "{} is too long: the limit is 3650d", quote(text));
  return total;
}

std::string format_duration(Duration duration) {
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& each) { return duration >= each.second; });
  if (unit == kUnits.end()) return "0s";
  std::string text = fmt::format("{}{}", duration / unit->second, unit->first);
  duration %= unit->second;
  if (++unit != kUnits.end() && duration >= unit->second)
    text += fmt::format("{}{}", duration / unit->second, unit->first);
  return text;
}

std::string format_time(Time time) {
  const std::time_t seconds = Clock::to_time_t(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

google::protobuf::Timestamp to_timestamp(Time time) {
  const int64_t milliseconds = std::chrono::duration_cast<Duration>(time.time_since_epoch()).count();
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(milliseconds / 1000);
  timestamp.set_nanos(static_cast<int32_t>(milliseconds % 1000) * 1'000'000);
  return timestamp;
}

Time from_timestamp(const google::protobuf::Timestamp& timestamp) {
  return Time(std::chrono::seconds(std::clamp<int64_t>(timestamp.seconds(), 0, kYear2200)) +
              std::chrono::nanoseconds(std::clamp(timestamp.nanos(), 0, 999'999'999)));
}

}  // namespace sublet
