#include "test/sim/run.h"

namespace sublet::sim {

bool Run::mishap(uint64_t odds, std::string_view what) {
  if (!stormy || !dice.one_in(odds)) return false;
  count(what);
  note("mishap", "{}", what);
  return true;
}

void Run::after(Duration delay, Task task) { events_.emplace(now_ + delay, std::move(task)); }

void Run::after(Duration delay, std::weak_ptr<void> owner, Task task) {
  after(delay, [owner = std::move(owner), task = std::move(task)] {
    if (const auto kept = owner.lock()) task();
  });
}

void Run::wait(Duration span) {
  const Time end = now_ + span;
  while (!halted_ && !events_.empty() && events_.begin()->first <= end) {
    const auto due = events_.extract(events_.begin());
    now_ = due.key();
    due.mapped()();
    after_each_event();
  }
  if (!halted_) now_ = std::max(now_, end);
}

void Run::write_note(std::string_view who, std::string_view text) {
  const auto elapsed = std::chrono::floor<Duration>(now_ - kDawn).count();
  trace += fmt::format("{:4}.{:03}  {:9} {}\n", elapsed / 1000, elapsed % 1000, who, text);
}

}  // namespace sublet::sim
