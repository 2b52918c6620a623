// The inside of an EventLoop. Handles that other threads hold share it, so they can outlive the loop.
#pragma once

#include <boost/asio/io_context.hpp>
#include <mutex>
#include <optional>
#include <thread>

#include "common/net/event_loop.h"

namespace sublet::net {

struct EventLoop::Core {
  Core();

  boost::asio::io_context& io() { return *io_; }

  // False once the loop has been told to stop. A task that was accepted will run.
  bool post(std::function<void()> task);
  // Runs the task where no callback can run beside it, and waits for it.
  void run_and_wait(const std::function<void()>& task);
  void stop();
  // Frees all that was still waiting for I/O.
  void destroy();

 private:
  std::optional<boost::asio::io_context> io_;
  std::mutex posting_;
  bool accepts_tasks_ = true;
  std::mutex stopping_;  // Held until the thread has ended.
  std::thread thread_;
};

using LoopCore = std::shared_ptr<EventLoop::Core>;

}  // namespace sublet::net
