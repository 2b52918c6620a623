// The one thread that does a program's network I/O, and runs the callbacks of its servers and links.
#pragma once

#include <functional>
#include <memory>

namespace sublet::net {

// It must outlive the servers and client links made on it. A Respond or a Link may outlive it, and then does nothing.
// A callback must not block: it hands its work to another thread.
class EventLoop {
 public:
  EventLoop();   // Starts the thread.
  ~EventLoop();  // Stops it.
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  // From any thread. Tasks run in order.
  void post(std::function<void()> task);
  // Returns once the thread has ended, after which no callback runs. Repeatable; not for the loop's own thread.
  void stop();

  struct Core;
  const std::shared_ptr<Core>& core() const { return core_; }

 private:
  std::shared_ptr<Core> core_;
};

}  // namespace sublet::net
