// What every part of one seed's run shares: the dice, the clock with its events, the trace and the counts.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "test/sim/dice.h"
#include "test/sim/options.h"

namespace sublet::sim {

using Task = std::function<void()>;
// How often each thing happened. The keys are literals.
using Tally = std::map<std::string_view, uint64_t>;

inline constexpr Time kDawn{std::chrono::seconds(1'800'000'000)};

class Run {
 public:
  Run(uint64_t seed, const Options& options) : dice(seed), options_(options) {}

  Time now() const { return now_; }
  bool has(Safeguard safeguard) const { return !options_.without.contains(safeguard); }
  // Whether a small mishap happens now. None does once the faults have stopped.
  bool mishap(uint64_t odds, std::string_view what);

  void after(Duration delay, Task task);
  // The task is dropped if `owner` is gone by then, and keeps it alive while it runs.
  void after(Duration delay, std::weak_ptr<void> owner, Task task);
  // Runs the events of the next `span`. An event may call it too: that is how the real code blocks in a call while
  // the rest of the world goes on.
  void wait(Duration span);
  // No further event runs, and time stands still.
  void halt() { halted_ = true; }
  bool halted() const { return halted_; }

  void count(std::string_view what) { ++tally[what]; }
  template <typename... Args>
  void note(std::string_view who, fmt::format_string<Args...> format, Args&&... args) {
    if (options_.traced) write_note(who, fmt::vformat(format, fmt::make_format_args(args...)));
  }
  bool traced() const { return options_.traced; }

  Dice dice;
  bool stormy = false;  // Faults are on.
  Task after_each_event;
  Tally tally;
  std::string trace;
  uint64_t chatter = 0;  // Messages, commits and changes to machines or Slurm that Sublet has made.

 private:
  void write_note(std::string_view who, std::string_view text);

  const Options& options_;
  Time now_ = kDawn;
  std::multimap<Time, Task> events_;  // Those of one instant keep their order.
  bool halted_ = false;
};

// A trouble that passes by itself.
class Spell {
 public:
  explicit Spell(const Run& run) : run_(run) {}

  void cast(Duration length) { until_ = std::max(until_, run_.now() + length); }
  explicit operator bool() const { return run_.now() < until_; }

 private:
  const Run& run_;
  Time until_;
};

}  // namespace sublet::sim
