#include "controller/main/mandate.h"

#include <ctime>

namespace sublet::controller {

Duration uptime() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::floor<Duration>(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec));
}

bool Mandate::holds() {
  const std::lock_guard lock(mutex_);
  return holds_locked();
}

void Mandate::extend(Duration until_uptime) {
  const std::lock_guard lock(mutex_);
  if (holds_locked()) until_ = until_uptime;
}

void Mandate::end(std::string cause) {
  const std::lock_guard lock(mutex_);
  if (holds_locked()) cause_ = std::move(cause);
  ended_.notify_all();
}

std::string Mandate::cause() {
  const std::lock_guard lock(mutex_);
  return holds_locked() ? "" : *cause_;
}

bool Mandate::outlasts(Duration wait, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  return !ended_.wait_for(lock, stop, wait, [this] { return !holds_locked(); }) && !stop.stop_requested();
}

bool Mandate::holds_locked() {
  if (!cause_ && until_ && uptime() >= *until_) cause_ = "its lease ran out before it was renewed";
  return !cause_;
}

}  // namespace sublet::controller
