// Holds the agent's View, and tells of each change.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "agent/runtime/view.h"

namespace sublet::agent {

class Board {
 public:
  using Observer = std::function<void(const View&)>;

  explicit Board(View view) : view_(std::move(view)) {}

  View read() const {
    const std::lock_guard lock(mutex_);
    return view_;
  }

  void update(const std::function<void(View&)>& edit) {
    const std::lock_guard lock(mutex_);
    edit(view_);
    for (const Observer& observer : observers_) observer(view_);
  }

  // It runs now and after each update, under the board's lock: it must be quick, and must not use the board.
  void observe(Observer observer) {
    const std::lock_guard lock(mutex_);
    observer(view_);
    observers_.push_back(std::move(observer));
  }

 private:
  mutable std::mutex mutex_;
  View view_;
  std::vector<Observer> observers_;
};

}  // namespace sublet::agent
