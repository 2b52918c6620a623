// The link between an agent and a controller: binary messages over a websocket with mutual TLS.
#pragma once

#include <string>
#include <string_view>

#include "common/base/time.h"

namespace sublet::net {

inline constexpr std::string_view kLinkPath = "/v1/link";

struct LinkLimits {
  size_t max_message_bytes = 8U << 20U;  // Either way. A breach closes the link.
  // What may wait to be sent. A breach of either closes the link.
  size_t max_queued_bytes = 32U << 20U;
  size_t max_queued_messages = 1024;
  // After this much silence from the peer, it is pinged, and then given up.
  Duration ping_after = 10s;
  Duration dead_after = 30s;
};

// A server's end of one link. For any thread; once the link has closed, calls do nothing.
class Link {
 public:
  virtual ~Link() = default;

  // Never blocks. Messages arrive in order.
  virtual void send(std::string message) = 0;
  // Sends what is queued, for at most `dead_after`, and closes. No further message is delivered from the peer.
  virtual void close() = 0;
};

}  // namespace sublet::net
