// Each target as a unit test: its corpus, and then seeded mutations of it. SUBLET_SEED picks other mutations.
#include <catch2/catch.hpp>
#include <cstdlib>
#include <random>

#include "test/fuzz/property.h"

namespace sublet::fuzz {
namespace {

constexpr size_t kMutations = 2000;
constexpr size_t kMaxInputBytes = 1000;

class Mutator {
 public:
  Mutator(Strings corpus, uint64_t seed) : pool_(std::move(corpus)), random_(seed) {}

  std::string next() {
    std::string input = any_of(pool_);
    do {
      const size_t place = below(input.size() + 1);
      const size_t erased = below(3) == 0 ? 0 : below(4) * below(4);
      input.replace(place, erased, filling());
    } while (below(3) == 0);
    return input.substr(0, kMaxInputBytes);
  }

  void build_on(const std::string& input) { pool_.push_back(input); }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  const std::string& any_of(const Strings& choices) { return choices[below(choices.size())]; }

  std::string filling() {
    static const Strings troubles = split(
        "\n|\r|\t| |\"|'|\\|#|=|,|;|:|-|.|/|[|]|{|}|%|*|&|!|~|0|00|-1|65536|4294967296|99999999999999999999|null|--|..|"
        " : |\x01|\x7F|\xC2\x85|\xC3\xA9|\xE2\x80\xA8|\xEF\xBB\xBF|\xEF\xBF\xBE|\xED\xA0\x80|\xF0\x9F\x98\x80|\xC3",
        '|');
    const std::string& other = any_of(pool_);
    const size_t start = below(other.size() + 1);
    switch (below(6)) {
      case 0: return "";
      case 1: return {static_cast<char>(below(256))};
      case 2: return {static_cast<char>('0' + below(10))};
      case 3: return other.substr(start, below(30));
      default: return any_of(troubles);
    }
  }

  Strings pool_;
  std::mt19937_64 random_;
};

class TargetTest : public Catch::ITestInvoker {
 public:
  explicit TargetTest(Target target) : target_(std::move(target)) {}

  void invoke() const override {
    const char* chosen = std::getenv("SUBLET_SEED");
    const uint64_t seed = chosen == nullptr ? 1 : std::stoull(chosen);
    INFO("SUBLET_SEED=" << seed);
    const Strings corpus = corpus_of(target_);
    for (const std::string& input : corpus) attempt(input);
    Mutator mutator(corpus, seed);
    size_t accepted = 0;
    for (size_t i = 0; i < kMutations; ++i) {
      const std::string input = mutator.next();
      if (attempt(input) && ++accepted % 8 == 0) mutator.build_on(input);
    }
    // Most properties say little about input that is refused.
    CHECK(accepted >= kMutations / 100);
  }

 private:
  bool attempt(const std::string& input) const {
    INFO("The input, as a line for test/fuzz/corpus/" << target_.name << ".txt:\n" << as_corpus_line(input));
    try {
      return target_.check(input);
    } catch (const std::exception& error) {
      FAIL(error.what());
      return false;
    }
  }

  Target target_;
};

[[maybe_unused]] const bool kRegistered = [] {
  for (const Target& target : all_targets()) {
    const std::string name = target.name + ": " + target.claim;
    const Catch::AutoReg registration(new TargetTest(target), CATCH_INTERNAL_LINEINFO, "", {name.c_str()});
  }
  return true;
}();

}  // namespace
}  // namespace sublet::fuzz
