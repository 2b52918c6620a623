// Threads for what would block the event loop or the core thread.
#pragma once

#include <future>
#include <mutex>
#include <vector>

#include "controller/core/core_thread.h"

namespace sublet::controller {

// For any thread. Its destructor waits for the tasks, so each needs a deadline.
class Workers {
 public:
  explicit Workers(size_t limit) : limit_(limit) {}

  // Nothing is queued: false, and the task is dropped, if `limit` others are running.
  [[nodiscard]] bool offer(Task task);

 private:
  size_t limit_;
  std::mutex mutex_;
  std::vector<std::future<void>> running_;
};

}  // namespace sublet::controller
