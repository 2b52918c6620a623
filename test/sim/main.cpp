// sublet-sim: runs Sublet's real deciding code through seeded storms of faults. See docs/simulator.md.
#include <cstdio>

#include "common/args/args.h"
#include "common/base/log.h"
#include "test/sim/coverage.h"
#include "test/sim/world.h"

namespace sublet::sim {
namespace {

struct Sweep {
  uint64_t first = 1;
  uint64_t seeds = 1;
  Options options;
  std::string replay_flags;
  bool prints_trace = false;
  bool runs_twice = false;
  bool keeps_going = false;
};

struct Ending {
  std::optional<Breach> breach;
  Tally tally;
  std::string trace;
};

args::Program describe_program() {
  return {.root = {.name = "sublet-sim",
                   .summary = "Run Sublet's controller and handover through seeded faults, and check its promises",
                   .example = "sublet-sim --seeds 2000",
                   .options = {{"seeds", "N", "How many seeds to run", "100"},
                               {"first", "SEED", "The first of them", "1"},
                               {"seed", "SEED", "Run this one alone, and print its trace"},
                               {"without", "SAFEGUARDS", "Take out any of: " + join(kSafeguardNames, ", ")},
                               {"only", "CHECK", "Heed one of: " + join(kCheckNames, ", ")},
                               {"twice", "", "Run each seed twice, and fail if its traces differ"},
                               {"keep-going", "", "Go on after a seed has failed"}},
                   .runs_alone = true}};
}

template <typename Enum>
Result<Enum> named(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return fail("usage", "{} is not one of {}", quote(name), join(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

Result<uint64_t> number(const args::Invocation& typed, std::string_view option) {
  if (const auto value = parse_number<uint32_t>(typed.value(option)); value > 0U) return *value;
  return fail("usage", "--{} takes a number from 1, not {}", option, quote(typed.value(option)));
}

Result<Sweep> read_sweep(const args::Invocation& typed) {
  Sweep sweep{
      .prints_trace = typed.has("seed"), .runs_twice = typed.has("twice"), .keeps_going = typed.has("keep-going")};
  sweep.first = TRY(number(typed, sweep.prints_trace ? "seed" : "first"));
  if (!sweep.prints_trace) sweep.seeds = TRY(number(typed, "seeds"));
  sweep.options.traced = sweep.prints_trace || sweep.runs_twice;
  if (const auto without = typed.find("without")) {
    for (const std::string& name : split(*without, ',')) {
      sweep.options.without.insert(TRY(named<Safeguard>(kSafeguardNames, name)));
    }
    sweep.replay_flags += " --without " + *without;
  }
  if (const auto only = typed.find("only")) {
    sweep.options.only = TRY(named<Check>(kCheckNames, *only));
    sweep.replay_flags += " --only " + *only;
  }
  return sweep;
}

Ending run_seed(uint64_t seed, const Options& options) {
  try {
    World world(seed, options);
    world.live();
    return {world.referee.breach(), std::move(world.run.tally), std::move(world.run.trace)};
  } catch (const std::exception& error) {
    return {Breach{Check::settling, fmt::format("an exception was thrown: {}", error.what())}};
  }
}

bool passes(uint64_t seed, const Sweep& sweep, Tally& total) {
  const Ending ending = run_seed(seed, sweep.options);
  for (const auto& [what, count] : ending.tally) total[what] += count;
  if (sweep.prints_trace) fmt::print("{}", ending.trace);
  if (sweep.runs_twice && run_seed(seed, sweep.options).trace != ending.trace) {
    fmt::print("seed {} ran differently the second time\n", seed);
    return false;
  }
  if (!ending.breach) return true;
  fmt::print("seed {0} breaks {1}: {2}\n  replay: sublet-sim --seed {0}{3}\n", seed,
             kCheckNames.at(static_cast<size_t>(ending.breach->check)), ending.breach->what, sweep.replay_flags);
  return false;
}

int run_sweep(const Sweep& sweep) {
  Tally total;
  uint64_t failed = 0;
  for (uint64_t seed = sweep.first; seed < sweep.first + sweep.seeds; ++seed) {
    if (!passes(seed, sweep, total)) ++failed;
    std::fflush(stdout);
    if (failed > 0 && !sweep.keeps_going) return 1;
  }
  if (!sweep.prints_trace) {
    for (const auto& [what, count] : total) fmt::print("{:10}  {}\n", count, what);
  }
  const Strings rare = too_rare(total, sweep.seeds);
  if (!rare.empty()) fmt::print("too little was exercised: {}\n", join(rare, "; "));
  fmt::print("{} run, {} failed\n", count_of(sweep.seeds, "seed"), failed);
  return failed == 0 && rare.empty() ? 0 : 1;
}

}  // namespace
}  // namespace sublet::sim

int main(int argc, char** argv) {
  using namespace sublet;
  const args::Program program = sim::describe_program();
  const auto typed = args::parse(program, args::arguments(argc, argv));
  if (const auto status = args::exit_early(program, typed)) return *status;
  const auto sweep = sim::read_sweep(*typed);
  if (!sweep) return *args::exit_early(program, std::unexpected(sweep.error()));
  // Below every level: the errors that the faults cause are expected.
  log::set_level(log::Level{});  // NOLINT(bugprone-invalid-enum-default-initialization): below every level.
  return sim::run_sweep(*sweep);
}
