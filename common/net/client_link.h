// An agent's end of the link. It holds one link to one of the controllers, and reconnects for ever.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/net/backoff.h"
#include "common/net/endpoint.h"
#include "common/net/event_loop.h"
#include "common/net/link.h"
#include "common/net/pki.h"

namespace sublet::net {

struct ClientLinkOptions {
  std::vector<Endpoint> endpoints;  // Tried in turn. Names are looked up afresh each time.
  Credentials credentials;

  // These run on the loop's thread, so they must not block. The first may run before connect_link returns.
  std::function<void(const std::string& local_address)> connected;  // This machine's IP address on the link.
  std::function<void(std::string message)> message;
  // After a link ends, and also after each failed attempt. The reason names the endpoint.
  std::function<void(const std::string& reason)> disconnected;

  LinkLimits limits;
  Backoff backoff;
  Duration connect_timeout = 10s;
};

// Destroying it, from any thread, drops the link. No callback runs after that.
class ClientLink {
 public:
  virtual ~ClientLink() = default;

  // For any thread; never blocks. A message is dropped while the link is down, and is never carried to the next link.
  virtual void send(std::string message) = 0;
};

// Fails only for unusable credentials or no endpoints.
Result<std::unique_ptr<ClientLink>> connect_link(EventLoop& loop, ClientLinkOptions options);

}  // namespace sublet::net
