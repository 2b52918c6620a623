// The controller's parts, put together. It serves from when it is started until it is destroyed.
#pragma once

#include <filesystem>

#include "common/net/server.h"
#include "controller/core/controller.h"

namespace sublet::controller {

struct DaemonOptions {
  std::filesystem::path state_dir;
  std::filesystem::path socket;
  net::Endpoint agent_listen;
};

class Daemon {
 public:
  // Nothing listens until the store has been read.
  static Result<std::unique_ptr<Daemon>> start(const DaemonOptions& options);

  Daemon() = default;
  ~Daemon();
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  uint16_t agent_port() const { return fleet_->port(); }

 private:
  Result<> lead(const std::filesystem::path& state_dir);
  Result<> serve(const DaemonOptions& options);

  net::EventLoop loop_;
  CoreThread core_;
  std::unique_ptr<Controller> controller_;
  std::unique_ptr<net::Server> fleet_;
  std::unique_ptr<net::Server> api_;
};

}  // namespace sublet::controller
