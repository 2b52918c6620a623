// The API on a Unix socket. Anyone may connect, and the kernel says who did.
#pragma once

#include "common/net/server.h"
#include "controller/core/controller.h"

namespace sublet::controller {

// Root and the controller's own user. Their names are looked up once, since a look-up may block.
class Administrators {
 public:
  Administrators();

  // The peer's user name, or the error "forbidden".
  Result<std::string> name_of(const net::Peer& peer) const;

 private:
  std::map<uid_t, std::string> names_;
};

// `agents` is where the controller listens for them. The core thread must be stopped before the controller goes.
Result<std::unique_ptr<net::Server>> serve_api(net::EventLoop& loop, const std::filesystem::path& socket,
                                               const net::Endpoint& agents, CoreThread& core, Controller& controller);

}  // namespace sublet::controller
