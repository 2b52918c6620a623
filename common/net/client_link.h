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

// How the leader among several endpoints is found, given that only the leader listens. A quiet link is kept until
// another endpoint answers or LinkLimits gives it up, so a leader that is merely busy loses no agent.
struct Failover {
  Duration ping_after = 5s;     // Of silence.
  Duration answer_within = 1s;  // Else the other endpoints are tried, for as long as the silence lasts.
  Duration stagger = 200ms;     // Between the first tries of one endpoint and the next. None waits for another to fail.
  // For the first while of a search, an endpoint where nothing listens is tried again at least this often.
  Duration retry_within = 1s;
  Duration hurry_for = 30s;
};

struct ClientLinkOptions {
  std::vector<Endpoint> endpoints;  // Names are looked up afresh each time.
  Credentials credentials;

  // These run on the loop's thread, so they must not block. The first may run before connect_link returns.
  std::function<void(const std::string& local_address)> connected;  // This machine's IP address on the link.
  std::function<void(std::string message)> message;
  // After a link ends, and after each failed attempt while there is none. The reason names the endpoint.
  std::function<void(const std::string& reason)> disconnected;

  LinkLimits limits;
  Backoff backoff;
  Failover failover;  // Unused with one endpoint.
  Duration connect_timeout = 10s;
  Duration greeting_timeout = 30s;  // A link that brings no message in this time is given up.
};

// Destroying it, from any thread, drops the link. No callback runs after that.
class ClientLink {
 public:
  virtual ~ClientLink() = default;

  // For any thread; never blocks. A message is dropped while the link is down, and is never carried to the next link.
  virtual void send(std::string message) = 0;
  // For any thread. Each is for later links, and leaves the present one alone. No endpoints at all are ignored.
  virtual void set_endpoints(std::vector<Endpoint> endpoints) = 0;
  virtual Result<> set_credentials(const Credentials& credentials) = 0;
};

// Fails only for unusable credentials or no endpoints.
Result<std::unique_ptr<ClientLink>> connect_link(EventLoop& loop, ClientLinkOptions options);

}  // namespace sublet::net
