#include "common/base/text.h"

#include <catch2/catch.hpp>

namespace sublet {

TEST_CASE("splitting keeps empty fields, and the last field can hold the rest") {
  CHECK(split("a||b|", '|') == Strings{"a", "", "b", ""});
  CHECK(split("a|b|c", '|', 2) == Strings{"a", "b|c"});
  CHECK(lines("a\r\n\nb\n") == Strings{"a", "b"});
  CHECK(words("  a \t b\n") == Strings{"a", "b"});
}

TEST_CASE("a number is read whole or not at all") {
  CHECK(parse_number<int>("42") == 42);
  for (const char* text : {"", "4x", " 4", "-1", "4294967296"}) CHECK_FALSE(parse_number<uint32_t>(text));
}

TEST_CASE("any bytes become one line of valid UTF-8 with no control characters") {
  CHECK(one_line("a\nb\x1b[31m\xc2\x9b") == "a b [31m");
  CHECK(one_line("\x01 H100\x7f") == "H100");
  CHECK(one_line("caf\xc3\xa9 \xff \xed\xa0\x80 \xc0\xaf") == "caf\xc3\xa9 ? ??? ??");
  CHECK(one_line("\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9", 6) == "\xc3\xa9...");
  CHECK(quote("a\nb") == "\"a\\nb\"");
}

TEST_CASE("the nearest word is suggested only when it is close") {
  const Strings keys{"partition", "cluster_name", "nodes"};
  CHECK(nearest("partiton", keys) == "partition");
  CHECK(nearest("ClusterName", keys) == "cluster_name");
  CHECK_FALSE(nearest("elephant", keys));
}

}  // namespace sublet
