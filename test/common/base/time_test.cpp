#include "common/base/time.h"

#include "test/support/results.h"

namespace sublet {

TEST_CASE("durations are read as people type them") {
  CHECK(test::must(parse_duration("90s")) == 90s);
  CHECK(test::must(parse_duration("1h30m")) == 90min);
  CHECK(test::must(parse_duration(" 1d 2h ")) == 26h);
}

TEST_CASE("a duration with no unit, a repeated unit or an absurd size is refused") {
  const char* text = GENERATE("", "10", "m", "-1s", "1.5h", "1m1h", "1s1s", "10ms", "4000d", "99999999999s");
  CHECK(test::refusal(parse_duration(text)).code == "invalid_duration");
}

TEST_CASE("a duration is shown in its two largest units") {
  CHECK(format_duration(90min + 5s) == "1h30m");
  CHECK(format_duration(10min) == "10m");
  CHECK(format_duration(300ms) == "0s");
}

TEST_CASE("a peer's absurd timestamp does not overflow the clock") {
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(std::numeric_limits<int64_t>::max());
  CHECK(format_time(from_timestamp(timestamp)) == "2200-01-01T00:00:00Z");
}

}  // namespace sublet
