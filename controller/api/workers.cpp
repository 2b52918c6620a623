#include "controller/api/workers.h"

namespace sublet::controller {

bool Workers::offer(Task task) {
  const std::lock_guard lock(mutex_);
  std::erase_if(running_, [](const auto& each) { return each.wait_for(0s) == std::future_status::ready; });
  if (running_.size() >= limit_) return false;
  try {
    running_.push_back(std::async(std::launch::async, std::move(task)));
  } catch (const std::system_error&) {  // The system has no thread to spare.
    return false;
  }
  return true;
}

}  // namespace sublet::controller
