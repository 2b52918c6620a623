// The one thread that touches the controller's state, for one term. Everything else hands it tasks.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "common/base/time.h"

namespace sublet::controller {

using Task = std::function<void()>;

class CoreThread {
 public:
  static constexpr size_t kMaxOffered = 1024;

  // `leads` is asked before each task, and from any thread. Its first no stops the thread.
  explicit CoreThread(std::function<bool()> leads);
  ~CoreThread() { stop(); }
  CoreThread(const CoreThread&) = delete;
  CoreThread& operator=(const CoreThread&) = delete;

  // From any thread. Tasks run in the order in which they fall due. The caller bounds how many it has waiting.
  void post(Task task) { after(0ms, std::move(task)); }
  void after(Duration delay, Task task);
  // For requests from outside: false, and the task is dropped, if too many of those wait already.
  [[nodiscard]] bool offer(Task task);

  // A task can outlast the lead, so it asks again before it sends or answers anything.
  bool leads() const { return leads_(); }
  // How long the task that runs now has taken.
  Duration busy_for() const;

  // Drops the tasks that wait, and any that come later. Both are repeatable; `stop` also waits for the running task.
  void cancel();
  void stop();

 private:
  void run();
  Task next();

  std::function<bool()> leads_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<SteadyClock::time_point, Task> tasks_;
  std::optional<SteadyClock::time_point> busy_since_;
  std::atomic<size_t> offered_ = 0;
  bool cancelled_ = false;
  std::thread thread_;
};

}  // namespace sublet::controller
