#include "controller/core/core_thread.h"

namespace sublet::controller {

CoreThread::CoreThread(std::function<bool()> leads) : leads_(std::move(leads)), thread_([this] { run(); }) {}

void CoreThread::after(Duration delay, Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (cancelled_) return;
    tasks_.emplace(SteadyClock::now() + delay, std::move(task));
  }
  changed_.notify_one();
}

bool CoreThread::offer(Task task) {
  if (++offered_ > kMaxOffered) {
    --offered_;
    return false;
  }
  post([this, task = std::move(task)] {
    --offered_;
    task();
  });
  return true;
}

Duration CoreThread::busy_for() const {
  const std::lock_guard lock(mutex_);
  return busy_since_ ? std::chrono::floor<Duration>(SteadyClock::now() - *busy_since_) : 0ms;
}

void CoreThread::cancel() {
  decltype(tasks_) dropped;  // Outside the lock, since a task's destructor may do anything.
  {
    const std::lock_guard lock(mutex_);
    cancelled_ = true;
    dropped.swap(tasks_);
  }
  changed_.notify_one();
}

void CoreThread::stop() {
  cancel();
  if (thread_.joinable()) thread_.join();
}

void CoreThread::run() {
  while (const Task task = next()) leads() ? task() : cancel();
}

Task CoreThread::next() {
  std::unique_lock lock(mutex_);
  busy_since_.reset();
  while (!cancelled_) {
    if (tasks_.empty()) {
      changed_.wait(lock);
    } else if (const auto due = tasks_.begin()->first; due > SteadyClock::now()) {
      changed_.wait_until(lock, due);
    } else {
      busy_since_ = SteadyClock::now();
      return std::move(tasks_.extract(tasks_.begin()).mapped());
    }
  }
  return nullptr;
}

}  // namespace sublet::controller
