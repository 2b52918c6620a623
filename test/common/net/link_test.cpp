#include "test/common/net/link_fixture.h"

namespace sublet::net {
namespace {

TEST_CASE_METHOD(LinkFixture, "a link names the machine, and carries messages both ways in order") {
  const auto agent = connect(authority.agent("m-7"));
  CHECK(agent->connected.take() == "127.0.0.1");
  const auto [link, peer] = opened.take();
  CHECK(peer.common_name == "m-7");
  CHECK(peer.address == "127.0.0.1");
  const std::vector<std::string> sent = {"one", "", std::string(8U << 20U, '\xFF'), "last"};
  for (const std::string& message : sent) {
    link->send(message);
    agent->link->send(message);
  }
  for (const std::string& message : sent) {
    CHECK((agent->messages.take() == message));
    CHECK((messages.take() == message));
  }
}

TEST_CASE_METHOD(LinkFixture, "links do not count against the limit on anonymous connections") {
  std::vector<std::unique_ptr<Agent>> agents(10);
  for (auto& agent : agents) agent = connect(authority.agent());
  for (const auto& agent : agents) CHECK(agent->connected.take() == "127.0.0.1");
}

TEST_CASE_METHOD(LinkFixture, "closing sends what is queued, and the agent comes back") {
  const auto agent = connect(authority.agent());
  const LinkPointer link = opened.take().first;
  link->send("goodbye");
  link->close();
  link->send("too late");
  CHECK(agent->messages.take() == "goodbye");
  CHECK_THAT(agent->disconnected.take(), Contains("the peer closed the link"));
  CHECK(closed.take() == "this end closed the link");
  CHECK(opened.take().first != link);
  CHECK(agent->messages.stays_empty());
}

TEST_CASE_METHOD(LinkFixture, "an agent returns to a restarted server, and drops what it sent meanwhile") {
  const auto agent = connect(authority.agent());
  agent->connected.take();
  const uint16_t port = server->port();
  server.reset();
  agent->disconnected.take();
  agent->link->send("lost");
  CHECK_THAT(agent->disconnected.take(), Contains("refused"));
  serve(authority.server, port);
  agent->connected.take();
  agent->link->send("fresh");
  CHECK(messages.take() == "fresh");
  CHECK(closed.stays_empty());
}

TEST_CASE_METHOD(LinkFixture, "a certificate that is not a client's from this CA opens no link") {
  const Identity shown = GENERATE(true, false) ? Authority().agent().identity : authority.server.identity;
  const auto agent = connect({shown, authority.ca.certificate_pem});
  CHECK_THAT(agent->disconnected.take(), Contains("TLS failed"));
  CHECK(agent->connected.stays_empty());
  CHECK(opened.stays_empty());
}

TEST_CASE_METHOD(LinkFixture, "an agent trusts neither a foreign server nor another agent") {
  serve(GENERATE(true, false) ? Authority().server : authority.agent(kControllerName));
  const auto agent = connect(authority.agent());
  CHECK_THAT(agent->disconnected.take(), Contains("its certificate is not trusted"));
  CHECK(opened.stays_empty());
}

TEST_CASE_METHOD(LinkFixture, "an oversized message closes the link, and the reason names the limit") {
  server_limits.max_message_bytes = 1024;
  const auto agent = connect(authority.agent());
  agent->connected.take();
  SECTION("received") {
    agent->link->send(std::string(1025, 'x'));
    CHECK_THAT(agent->disconnected.take(), Contains("over its limit"));
  }
  SECTION("sent") { opened.take().first->send(std::string(1025, 'x')); }
  CHECK_THAT(closed.take(), Contains("over the limit of 1 KiB"));
  CHECK(messages.stays_empty());
}

TEST_CASE_METHOD(LinkFixture, "a malformed frame closes the link") {
  auto peer = connect_raw();
  peer->send("\xFF\x80 not a frame");
  peer->receive();
  peer.reset();
  CHECK_THAT(closed.take(), Contains("frame"));
}

TEST_CASE_METHOD(LinkFixture, "pings keep a quiet link, and a silent peer is given up") {
  server_limits = {.ping_after = 50ms, .dead_after = 1s};
  const auto agent = connect(authority.agent());
  agent->connected.take();
  const auto silent = connect_raw();
  CHECK(closed.take() == "the peer was silent for 1s");
  CHECK(agent->disconnected.stays_empty(300ms));
}

TEST_CASE_METHOD(LinkFixture, "an agent gives up a server that has frozen") {
  agent_limits = {.ping_after = 50ms, .dead_after = 1s};
  FreezingServer frozen(authority.server);
  const auto agent = connect_to({frozen.endpoint()}, authority.agent());
  agent->connected.take();
  frozen.freeze();
  CHECK_THAT(agent->disconnected.take(), Contains("silent for 1s"));
}

TEST_CASE_METHOD(LinkFixture, "a peer that does not read loses its link, and holds up no other") {
  const auto stalled = connect_raw();
  const LinkPointer slow = opened.take().first;
  const auto agent = connect(authority.agent());
  const LinkPointer quick = opened.take().first;
  for (int i = 0; i < 1000 && closed.stays_empty(); ++i) {
    slow->send(std::string(1U << 20U, 'x'));
    quick->send("still here");
    REQUIRE(agent->messages.take() == "still here");
  }
  CHECK_THAT(closed.take(), Contains("send queue is over its limit"));
}

}  // namespace
}  // namespace sublet::net
