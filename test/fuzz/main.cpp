// libFuzzer's way into the targets. scripts/fuzz runs it, with the target's name in SUBLET_FUZZ_TARGET.
#include <cstdlib>
#include <fstream>

#include "test/fuzz/property.h"

namespace sublet::fuzz {
namespace {

Target chosen_target() {
  const char* name = std::getenv("SUBLET_FUZZ_TARGET");
  for (const Target& target : all_targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  throw std::invalid_argument("SUBLET_FUZZ_TARGET names no target; use scripts/fuzz");
}

// libFuzzer wants a file for each input.
void unpack_corpus(const char* folder) {
  for (size_t number = 0; const std::string& input : corpus_of(chosen_target())) {
    std::ofstream(fmt::format("{}/line-{}", folder, ++number), std::ios::binary) << input;
  }
}

void attempt(const std::string& input) {
  static const Target target = chosen_target();
  try {
    target.check(input);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\nThe input, as a line for test/fuzz/corpus/{}.txt:\n{}\n", error.what(), target.name,
               as_corpus_line(input));
    std::abort();
  }
}

}  // namespace
}  // namespace sublet::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  if (const char* folder = std::getenv("SUBLET_FUZZ_CORPUS")) sublet::fuzz::unpack_corpus(folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  sublet::fuzz::attempt({data, size});
  return 0;
}
