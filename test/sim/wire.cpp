#include "test/sim/wire.h"

namespace sublet::sim {

Duration Wire::delay_to(End& end) {
  const Duration delay = run_.dice.up_to(run_.mishap(25, "messages delayed") ? 25s : 20ms);
  end.busy_until = std::max(end.busy_until, run_.now() + delay);
  return std::chrono::ceil<Duration>(end.busy_until - run_.now());
}

void Wire::carry(End& to, std::string message) {
  if (closing_ || cut_) return;
  ++run_.chatter;
  run_.after(delay_to(to), to.process, [self = shared_from_this(), &to, message = std::move(message)] {
    if (self->cut_) return self->run_.count("messages lost");
    if (&to == &self->agent || !self->closing_) to.receive(message);
  });
}

void Wire::close() {
  if (!std::exchange(closing_, true)) run_.after(delay_to(agent), [self = shared_from_this()] { self->cut(); });
}

void Wire::abandon() {
  closing_ = true;
  run_.after(run_.dice.up_to(100ms), [self = shared_from_this()] { self->cut(); });
}

void Wire::cut() {
  if (std::exchange(cut_, true)) return;
  for (End* end : {&agent, &controller}) {
    const Duration unnoticed = run_.dice.up_to(net::LinkLimits().dead_after);
    run_.after(unnoticed, end->process, [self = shared_from_this(), end] { end->closed(); });
  }
}

}  // namespace sublet::sim
