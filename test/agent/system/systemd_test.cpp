#include "agent/system/systemd.h"

#include "test/support/results.h"

namespace sublet::agent {

TEST_CASE("a unit with a queued job or a pending restart is not stopped") {
  const auto units = test::must(parse_units({"a", "b", "c"},
                                            "Description=a=b\nLoadState=not-found\nActiveState=inactive\nJob=\n\n"
                                            "LoadState=loaded\nActiveState=inactive\nJob=71\n\n"
                                            "LoadState=loaded\nActiveState=activating\nSubState=auto-restart\nJob=\n"));
  CHECK(units[0].description == "a=b");
  CHECK((units[0].stopped() && !units[0].loaded()));
  CHECK_FALSE(units[1].stopped());
  CHECK((units[2].failed() && !units[2].stopped()));
}

TEST_CASE("a short or empty answer from systemctl is an error, and not a stopped unit") {
  CHECK_FALSE(parse_units({"a"}, ""));
  CHECK_FALSE(parse_units({"a", "b"}, "ActiveState=active\n"));
}

}  // namespace sublet::agent
