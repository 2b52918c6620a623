#include "common/sys/interfaces.h"

#include "test/support/results.h"

namespace sublet::sys {

TEST_CASE("a network holds its own addresses alone") {
  const Cidr cidr = test::must(parse_cidr("10.1.2.3/16"));
  CHECK(cidr.contains("10.1.255.1"));
  CHECK_FALSE(cidr.contains("10.2.0.1"));
  CHECK(test::must(parse_cidr("0.0.0.0/0")).contains("192.0.2.1"));
}

TEST_CASE("a malformed address or network is refused") {
  for (const char* text : {"10.0.0.0", "10.0.0.0/33", "10.0.0/8", "10.0.0.0/8/8", ""}) CHECK_FALSE(parse_cidr(text));
  CHECK_FALSE(parse_ipv4(std::string("10.0.0.1\0\nx", 11)));
}

}  // namespace sublet::sys
