#include "controller/cli/settings_file.h"

#include <sstream>

#include "test/support/results.h"
#include "test/support/scratch_dir.h"

namespace sublet::cli {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using test::must;
using test::refusal;

TEST_CASE("a BOM, CRLF and UTF-16 read the same as clean UTF-8") {
  const std::string bytes =
      GENERATE("x: é\n"s, "\xEF\xBB\xBFx: é\r\n"s, "\xFF\xFEx\0:\0 \0\xE9\0\r\0\n\0"s, "\xFE\xFF\0x\0:\0 \0\xE9\0\n"s);
  CHECK(must(decode_text(bytes, "f")) == "x: é\n");
}

TEST_CASE("other text is refused with its line") {
  const std::string bytes = GENERATE("x\n\xE9\n"s, "x\n\0y"s, "\xFF\xFEx\0\n\0\x00\xD8x\0"s, "\xFF\xFEx\0\n\0y"s);
  CHECK_THAT(refusal(decode_text(bytes, "f.yaml")).message, Contains("f.yaml, line 2"));
}

TEST_CASE("a file and standard input have the same limits") {
  const test::ScratchDir dir;
  const bool piped = GENERATE(true, false);
  const auto read = [&](const std::string& text) {
    std::istringstream input(piped ? text : "");
    return read_settings_file(piped ? "-" : dir.write("f", text).string(), input);
  };
  CHECK(must(read(std::string(1U << 20U, '#'))).size() == 1U << 20U);
  CHECK(refusal(read(std::string((1U << 20U) + 1, '#'))).code == "too_large");
  CHECK_THAT(refusal(read("\r\n")).message, Contains("is empty"));
}

}  // namespace
}  // namespace sublet::cli
