// The controller's parts, put together. It serves from when it is started until it is destroyed.
#pragma once

#include "controller/main/leadership.h"

namespace sublet::controller {

class Daemon {
 public:
  // On SQLite it leads when this returns. On PostgreSQL it may be standing by, or waiting for the store.
  static Result<std::unique_ptr<Daemon>> start(const DaemonOptions& options);

  explicit Daemon(const DaemonOptions& options);

  uint16_t agent_port() const { return leadership_.options().agent_listen.port; }
  uint16_t api_port() const { return leadership_.options().api_listen.port; }

 private:
  net::EventLoop loop_;
  ApiServer api_;
  Leadership leadership_;
};

}  // namespace sublet::controller
