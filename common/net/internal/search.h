// Looking for a controller that listens. Each endpoint is tried again and again at its own pace, so that one that never
// answers holds up no other. For the loop's thread.
#pragma once

#include "common/net/client_link.h"
#include "common/net/internal/websocket.h"

namespace sublet::net {

struct SearchOrder {
  std::vector<Endpoint> endpoints;  // The likeliest first.
  std::optional<Endpoint> avoided;  // An IP address and port that is not tried, under any name.
  std::function<Result<TlsSession>()> make_session;
  Backoff backoff;
  std::optional<Failover> failover;
  Duration connect_timeout;

  // Neither runs inside start_search. The first has shaken hands, and ends the search.
  std::function<void(const Endpoint&, std::unique_ptr<Stream>)> found;
  std::function<void(const Endpoint&, const std::string& cause)> failed;
};

std::weak_ptr<Session> start_search(const LoopCore& loop, SearchOrder order);

}  // namespace sublet::net
