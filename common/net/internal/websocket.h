// One link, at either end: the opening handshake, the send queue and the heartbeat.
#pragma once

#include <boost/asio/steady_timer.hpp>

#include "common/net/internal/http_wire.h"
#include "common/net/internal/loop_core.h"
#include "common/net/internal/stream.h"
#include "common/net/link.h"

namespace sublet::net {

using Timer = asio::basic_waitable_timer<SteadyClock, asio::wait_traits<SteadyClock>, Stream::executor_type>;

// Something that lasts as long as its connection, kept alive by its own pending I/O.
class Session {
 public:
  virtual ~Session() = default;

  // Ends it at once, and tells nobody.
  virtual void drop() = 0;
};

// A client's end of a link, which may keep a closer watch than the heartbeat does.
class WatchedSession : public Session {
 public:
  virtual SteadyClock::duration silence() const = 0;
  virtual void ping() = 0;
};

// None runs inside the call that starts the websocket.
struct WebsocketEvents {
  std::function<void(const std::shared_ptr<Link>&)> opened;
  std::function<void(const std::shared_ptr<Link>&, std::string message)> message;
  // Once, and with no link if it never opened.
  std::function<void(const std::shared_ptr<Link>&, const std::string& reason)> closed;
};

// Answers an upgrade request that has been read from the stream.
std::weak_ptr<Session> accept_websocket(LoopCore loop, std::unique_ptr<Stream> stream, const Headers& request,
                                        const LinkLimits& limits, WebsocketEvents events);
std::weak_ptr<WatchedSession> open_websocket(LoopCore loop, std::unique_ptr<Stream> stream, const LinkLimits& limits,
                                             WebsocketEvents events);

}  // namespace sublet::net
