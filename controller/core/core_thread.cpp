#include "controller/core/core_thread.h"

namespace sublet::controller {

CoreThread::CoreThread() : thread_([this] { run(); }) {}

void CoreThread::after(Duration delay, Task task) {
  {
    const std::lock_guard lock(mutex_);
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

void CoreThread::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void CoreThread::run() {
  while (const Task task = next()) task();
}

Task CoreThread::next() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (tasks_.empty()) {
      changed_.wait(lock);
    } else if (const auto due = tasks_.begin()->first; due > SteadyClock::now()) {
      changed_.wait_until(lock, due);
    } else {
      return std::move(tasks_.extract(tasks_.begin()).mapped());
    }
  }
  return nullptr;
}

}  // namespace sublet::controller
