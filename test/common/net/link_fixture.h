// Both ends of real links on loopback, with what happens to each put in mailboxes.
#pragma once

#include "common/net/client_link.h"
#include "test/common/net/fixtures.h"

namespace sublet::net {

using LinkPointer = std::shared_ptr<Link>;

struct Agent {
  Mailbox<std::string> connected;
  Mailbox<std::string> messages;
  Mailbox<std::string> disconnected;
  std::unique_ptr<ClientLink> link;
};

// It has a loop of its own, which stops as a process does: the kernel still accepts for it.
class FreezingServer {
 public:
  explicit FreezingServer(const Credentials& credentials) {
    const auto ignore = [](const auto&...) {};
    const auto keep = [this](const LinkPointer&, std::string message) { messages.put(std::move(message)); };
    server_ = must(serve_tls(loop_, loopback(), credentials, {}, {ignore, keep, ignore}));
  }
  ~FreezingServer() { thaw(); }

  Endpoint endpoint() const { return loopback(server_->port()); }
  void freeze() {
    loop_.post([this] { thawed_.stays_empty(kPatience); });
  }
  void thaw() { thawed_.put(true); }

  Mailbox<std::string> messages;

 private:
  Mailbox<bool> thawed_;
  EventLoop loop_;
  std::unique_ptr<Server> server_;
};

struct LinkFixture {
  Authority authority;
  Mailbox<std::pair<LinkPointer, Peer>> opened;
  Mailbox<std::string> messages;
  Mailbox<std::string> closed;
  LinkLimits server_limits;
  LinkLimits agent_limits;
  Failover failover;
  Duration greeting_timeout = 1h;
  EventLoop loop;
  std::unique_ptr<Server> server;

  void serve(const Credentials& credentials, uint16_t port = 0) {
    LinkHandlers links{[this](const LinkPointer& link, const Peer& peer) { opened.put({link, peer}); },
                       [this](const LinkPointer&, std::string message) { messages.put(std::move(message)); },
                       [this](const LinkPointer&, const std::string& reason) { closed.put(reason); }, server_limits};
    server = must(serve_tls(loop, loopback(port), credentials, {.max_anonymous_connections = 2}, std::move(links)));
  }

  std::unique_ptr<Agent> connect(const Credentials& credentials, std::vector<Endpoint> tried_first = {},
                                 Duration timeout = kPatience) {
    if (!server) serve(authority.server);
    tried_first.push_back(loopback(server->port()));
    return connect_to(tried_first, credentials, timeout);
  }

  std::unique_ptr<Agent> connect_to(const std::vector<Endpoint>& endpoints, const Credentials& credentials,
                                    Duration timeout = kPatience) {
    auto agent = std::make_unique<Agent>();
    Agent* box = agent.get();
    agent->link =
        must(connect_link(loop, {.endpoints = endpoints,
                                 .credentials = credentials,
                                 .connected = [box](const std::string& from) { box->connected.put(from); },
                                 .message = [box](const std::string& bytes) { box->messages.put(bytes); },
                                 .disconnected = [box](const std::string& why) { box->disconnected.put(why); },
                                 .limits = agent_limits,
                                 .backoff = {.first = 20ms, .longest = 200ms},
                                 .failover = failover,
                                 .connect_timeout = timeout,
                                 .greeting_timeout = greeting_timeout}));
    return agent;
  }

  // A peer that opens a link, and then reads nothing and answers no ping.
  std::unique_ptr<RawPeer> connect_raw() {
    if (!server) serve(authority.server);
    auto peer = std::make_unique<RawPeer>(server->port(), authority.agent());
    peer->send(
        "GET /v1/link HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
    REQUIRE_THAT(peer->receive("\r\n\r\n"), Contains("101"));
    return peer;
  }
};

}  // namespace sublet::net
