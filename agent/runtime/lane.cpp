#include "agent/runtime/lane.h"

namespace sublet::agent {

Lane::Lane(std::function<Duration()> pass)
    : thread_([this, pass = std::move(pass)](const std::stop_token& stop) { run(stop, pass); }) {}

void Lane::wake() {
  const std::lock_guard lock(mutex_);
  due_ = true;
  woken_.notify_one();
}

void Lane::wake_if_changed(std::string inputs) {
  const std::lock_guard lock(mutex_);
  if (inputs == inputs_) return;
  inputs_ = std::move(inputs);
  due_ = true;
  woken_.notify_one();
}

void Lane::run(const std::stop_token& stop, const std::function<Duration()>& pass) {
  while (!stop.stop_requested()) {
    const Duration pause = pass();
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, stop, pause, [this] { return due_; });
    due_ = false;
  }
}

}  // namespace sublet::agent
