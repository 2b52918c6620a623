#include "controller/fleet/fleet.h"

#include "common/base/log.h"
#include "controller/core/admission.h"
#include "controller/core/http_status.h"
#include "controller/fleet/sessions.h"

namespace sublet::controller {
namespace {

constexpr std::string_view kJoinPath = "/v1/join";
constexpr size_t kMaxJoinBytes = 16U << 10U;
// What one link may have waiting for the core thread. A message counts for more than its bytes.
constexpr size_t kMaxBacklogBytes = 32U << 20U;
constexpr size_t kLeastMessageBytes = 128U << 10U;

net::Response join_response(int status, const v1::JoinResponse& response) {
  return {.status = status, .content_type = std::string(net::kProtobuf), .body = response.SerializeAsString()};
}

net::Response join_refusal(int status, const Error& error) {
  v1::JoinResponse response;
  response.set_error_code(error.code);
  response.set_error_message(error.message);
  return join_response(status, response);
}

Result<v1::JoinResponse> join_machine(Controller& controller, const net::Request& request) {
  if (request.path != kJoinPath)
    return fail("unknown_path", "this port is for agents, and has no {}", quote(request.path));
  if (request.method != "POST") return fail("wrong_method", "{} takes only POST", kJoinPath);
  v1::JoinRequest join;
  if (!join.ParseFromString(request.body)) return fail("bad_request", "the body is not a join request");
  return admit(controller, join, request.peer.address);
}

net::Response answer_join(Controller& controller, const net::Request& request) {
  const auto joined = join_machine(controller, request);
  if (joined) return join_response(200, *joined);
  log::warning("refused a join from {}: {}", request.peer.address, joined.error().message);
  return join_refusal(http_status(joined.error()), joined.error());
}

net::ServerOptions join_options(CoreThread& core, Controller& controller) {
  const auto handler = [&core, &controller](net::Request request, const net::Respond& respond) {
    const bool taken = core.offer([&core, &controller, request = std::move(request), respond] {
      net::Response response = answer_join(controller, request);
      if (core.leads()) respond(std::move(response));
    });
    if (!taken) respond(join_refusal(http_status(too_busy()), too_busy()));
  };
  return {.handler = handler, .max_body_bytes = kMaxJoinBytes, .refusal = join_refusal};
}

// A link that falls silent when the term is over, even in the middle of a task. For the core thread.
class TermLink final : public net::Link {
 public:
  TermLink(LinkPtr link, const CoreThread& core) : link_(std::move(link)), core_(core) {}

  void send(std::string message) override {
    if (core_.leads()) link_->send(std::move(message));
  }
  void close() override { link_->close(); }

 private:
  LinkPtr link_;
  const CoreThread& core_;
};

// Carries each link's events from the event loop to the core thread, in order, and bounds how many wait.
class Relay {
 public:
  Relay(CoreThread& core, Controller& controller) : core_(core), sessions_(std::make_shared<Sessions>(controller)) {}

  void opened(const LinkPtr& wire, const net::Peer& peer) {
    const LinkPtr link = std::make_shared<TermLink>(wire, core_);
    open_[wire.get()] = {link, std::make_shared<Backlog>(0)};
    core_.post([sessions = sessions_, link, peer] { sessions->opened(link, peer.common_name, peer.address); });
  }

  void received(const LinkPtr& wire, std::string bytes) {
    const auto found = open_.find(wire.get());
    if (found == open_.end()) return;
    const size_t weight = std::max(bytes.size(), kLeastMessageBytes);
    if (found->second.backlog->fetch_add(weight) + weight > kMaxBacklogBytes) return overrun(wire);
    core_.post([sessions = sessions_, open = found->second, bytes = std::move(bytes), at = Clock::now(), weight] {
      *open.backlog -= weight;
      sessions->received(open.link, bytes, at);
    });
  }

  void closed(const LinkPtr& wire, const std::string& reason) {
    const auto entry = open_.extract(wire.get());
    if (entry)
      core_.post([sessions = sessions_, link = entry.mapped().link, reason] { sessions->closed(link, reason); });
  }

 private:
  using Backlog = std::atomic<size_t>;

  struct Open {
    LinkPtr link;
    std::shared_ptr<Backlog> backlog;
  };

  void overrun(const LinkPtr& wire) {
    core_.post([sessions = sessions_, link = open_.extract(wire.get()).mapped().link] {
      sessions->reject(link, {"too_fast", "messages came faster than the controller could read them"});
    });
  }

  CoreThread& core_;
  std::shared_ptr<Sessions> sessions_;
  std::unordered_map<const net::Link*, Open> open_;
};

}  // namespace

Result<std::unique_ptr<net::Server>> serve_fleet(net::EventLoop& loop, const net::Endpoint& endpoint, CoreThread& core,
                                                 Controller& controller) {
  const net::Credentials credentials = TRY(server_credentials(controller.state()));
  const auto relay = std::make_shared<Relay>(core, controller);
  net::LinkHandlers links{.opened = std::bind_front(&Relay::opened, relay),
                          .message = std::bind_front(&Relay::received, relay),
                          .closed = std::bind_front(&Relay::closed, relay)};
  return net::serve_tls(loop, endpoint, credentials, join_options(core, controller), std::move(links));
}

}  // namespace sublet::controller
