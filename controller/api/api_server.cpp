#include "controller/api/api_server.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "controller/api/routes.h"
#include "controller/core/http_status.h"

namespace sublet::controller {
namespace {

constexpr size_t kMaxBodyBytes = 2U << 20U;
constexpr mode_t kOpenToAll = 0666;

std::string user_name(uid_t uid) {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  return found ? one_line(found->pw_name) : fmt::format("uid {}", uid);
}

net::Response refusal(const Error& error) { return net::error_response(http_status(error), error); }

}  // namespace

Administrators::Administrators() : names_{{0, user_name(0)}, {::geteuid(), user_name(::geteuid())}} {}

Result<std::string> Administrators::name_of(const net::Peer& peer) const {
  if (peer.uid && names_.contains(*peer.uid)) return names_.at(*peer.uid);
  return fail("forbidden", "only root may use the controller; run the command with sudo");
}

Result<std::unique_ptr<net::Server>> serve_api(net::EventLoop& loop, const std::filesystem::path& socket,
                                               const net::Endpoint& agents, CoreThread& core, Controller& controller) {
  const auto handler = [&core, &controller, agents, administrators = Administrators()](net::Request request,
                                                                                       const net::Respond& respond) {
    const auto by = administrators.name_of(request.peer);
    if (!by) return respond(refusal(by.error()));
    const bool taken = core.offer([&controller, agents, by = *by, request = std::move(request), respond] {
      respond(answer({controller, request, {by, Role::admin}, agents}));
    });
    if (!taken) respond(refusal(too_busy()));
  };
  return net::serve_unix(loop, socket, kOpenToAll, {.handler = handler, .max_body_bytes = kMaxBodyBytes});
}

}  // namespace sublet::controller
