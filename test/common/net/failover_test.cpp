#include "test/common/net/link_fixture.h"

namespace sublet::net {
namespace {

TEST_CASE_METHOD(LinkFixture, "an endpoint that never answers is given up") {
  const sys::Fd deaf = must(listen_tcp(loopback()));
  const auto agent = connect_to({local_address(deaf.get()).endpoint()}, authority.agent(), 1s);
  CHECK_THAT(agent->disconnected.take(), Contains("no answer in 1s"));
}

TEST_CASE_METHOD(LinkFixture, "an endpoint that never answers holds up no other") {
  const sys::Fd deaf = must(listen_tcp(loopback()));
  const auto agent = connect(authority.agent(), {local_address(deaf.get()).endpoint()}, 1h);
  CHECK(agent->connected.take() == "127.0.0.1");
}

TEST_CASE_METHOD(LinkFixture, "a link that brings no greeting is given up, and another endpoint comes first") {
  greeting_timeout = 500ms;
  failover.stagger = 1h;
  const auto ignore = [](const auto&...) {};
  const auto mute = must(serve_tls(loop, loopback(), authority.server, {}, {ignore, ignore, ignore}));
  const auto agent = connect(authority.agent(), {loopback(mute->port())});
  CHECK_THAT(agent->disconnected.take(), Contains("no greeting"));
  opened.take().first->send("welcome");
  CHECK(agent->disconnected.stays_empty(700ms));
}

TEST_CASE_METHOD(LinkFixture, "a silent leader keeps its agent until another controller listens") {
  agent_limits = {.ping_after = 1h, .dead_after = 2h};
  failover = {.ping_after = 20ms, .answer_within = 20ms, .stagger = 0ms};
  serve(authority.server);
  const uint16_t successor = server->port();
  server.reset();
  FreezingServer leader(authority.server);
  const auto agent =
      connect_to({leader.endpoint(), {"localhost", leader.endpoint().port}, loopback(successor)}, authority.agent());
  agent->connected.take();
  while (!agent->disconnected.stays_empty()) agent->disconnected.take();
  leader.freeze();
  CHECK(agent->disconnected.stays_empty(500ms));
  SECTION("it was only busy") {
    leader.thaw();
    agent->link->send("still here");
    CHECK(leader.messages.take() == "still here");
    CHECK(agent->disconnected.stays_empty(300ms));
  }
  SECTION("another takes over") {
    serve(authority.server, successor);
    CHECK_THAT(agent->disconnected.take(), Contains("fallen silent"));
    agent->connected.take();
    agent->link->send("moved");
    CHECK(messages.take() == "moved");
  }
}

TEST_CASE_METHOD(LinkFixture, "new endpoints and credentials are for the next link, and leave this one alone") {
  auto old_leader = std::make_unique<FreezingServer>(authority.server);
  serve(authority.server);
  const auto agent = connect_to({old_leader->endpoint()}, authority.agent("before"));
  agent->connected.take();
  agent->link->set_endpoints({old_leader->endpoint(), loopback(server->port())});
  must(agent->link->set_credentials(authority.agent("after")));
  CHECK(refusal(agent->link->set_credentials({})).code == "bad_pem");
  CHECK(agent->disconnected.stays_empty(300ms));
  old_leader.reset();
  CHECK(opened.take().second.common_name == "after");
}

}  // namespace
}  // namespace sublet::net
