// A timer that has one thing to do at most. For the loop's thread.
#pragma once

#include "common/net/internal/websocket.h"

namespace sublet::net {

class Alarm {
 public:
  explicit Alarm(asio::io_context& io) : timer_(io) {}

  // Takes the place of what was set, even if that is already due. The task must keep the alarm's owner alive.
  void set(SteadyClock::duration delay, std::function<void()> task) {
    timer_.expires_after(delay);
    timer_.async_wait([this, task = std::move(task), turn = ++turns_](ErrorCode) {
      if (turn == turns_) task();
    });
  }

  void cancel() {
    ++turns_;
    timer_.cancel();
  }

 private:
  Timer timer_;
  size_t turns_ = 0;
};

}  // namespace sublet::net
