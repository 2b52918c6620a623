// The one thread that touches the controller's state. Everything else hands it tasks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "common/base/time.h"

namespace sublet::controller {

using Task = std::function<void()>;

class CoreThread {
 public:
  static constexpr size_t kMaxOffered = 1024;

  CoreThread();
  ~CoreThread() { stop(); }
  CoreThread(const CoreThread&) = delete;
  CoreThread& operator=(const CoreThread&) = delete;

  // From any thread. Tasks run in the order in which they fall due. The caller bounds how many it has waiting.
  void post(Task task) { after(0ms, std::move(task)); }
  void after(Duration delay, Task task);
  // For requests from outside: false, and the task is dropped, if too many of those wait already.
  [[nodiscard]] bool offer(Task task);

  // Lets the running task end, and runs no other. Repeatable.
  void stop();

 private:
  void run();
  Task next();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<SteadyClock::time_point, Task> tasks_;
  std::atomic<size_t> offered_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace sublet::controller
