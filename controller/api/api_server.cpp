#include "controller/api/api_server.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "common/base/json.h"
#include "common/base/log.h"
#include "controller/api/outcomes.h"
#include "controller/api/routes.h"
#include "controller/core/http_status.h"

namespace sublet::controller {
namespace {

constexpr size_t kMaxBodyBytes = 2U << 20U;
constexpr size_t kMaxNameBytes = 256;
constexpr mode_t kOpenToAll = 0666;
constexpr std::string_view kDeposed = "it lost the lead while it had the request";

std::string user_name(uid_t uid) {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  return found ? one_line(found->pw_name) : fmt::format("uid {}", uid);
}

// The name of an administrator whom the kernel or a standby vouches for. Empty for a caller with a token.
Result<std::string> vouched_name(const Administrators& administrators, const net::Request& request) {
  if (request.peer.uid) return administrators.name_of(request.peer);
  if (is_standby(request.peer) && !request.on_behalf_of.empty()) return one_line(request.on_behalf_of, kMaxNameBytes);
  if (!request.bearer.empty()) return "";
  return fail("unauthorized", "this port needs a token; an administrator makes one with `sublet tokens create`");
}

// What is left to say of an answer that was ready only after the term had ended.
Error too_late(const net::Request& request, const net::Response& response) {
  if (response.status == 200) return cut_short(request, kDeposed);
  v1::ErrorResponse body;
  const bool uncertain =
      from_json(response.body, body, UnknownFields::refuse) && body.error().code() == "store_uncertain";
  return uncertain ? Error{body.error().code(), body.error().message()} : not_leader(kDeposed);
}

}  // namespace

Administrators::Administrators() : names_{{0, user_name(0)}, {::geteuid(), user_name(::geteuid())}} {}

Result<std::string> Administrators::name_of(const net::Peer& peer) const {
  if (peer.uid && names_.contains(*peer.uid)) return names_.at(*peer.uid);
  return fail("forbidden", "only root may use the controller; run the command with sudo");
}

// A request on its way. One that is dropped, as those that wait are when a term ends, says so.
struct ApiServer::Question {
  net::Request request;
  net::Respond respond;
  std::string administrator;

  ~Question() {
    if (respond) refuse(not_leader(kDeposed));
  }
  void reply(net::Response response) { std::exchange(respond, nullptr)(std::move(response)); }
  void refuse(const Error& error) { reply(refusal_response(error)); }
};

Result<> ApiServer::open_socket(const std::filesystem::path& socket) {
  socket_ = TRY(net::serve_unix(loop_, socket, kOpenToAll, server_options()));
  return {};
}

Result<uint16_t> ApiServer::open_port(const net::Endpoint& endpoint, const net::Identity& ca) {
  const net::Credentials credentials{.identity = TRY(net::make_server_identity(ca)), .ca_pem = ca.certificate_pem};
  port_.reset();
  port_ = TRY(net::serve_tls(loop_, endpoint, credentials, server_options()));
  return port_->port();
}

void ApiServer::point_at(Leader leader) {
  const std::lock_guard lock(mutex_);
  leader_ = std::move(leader);
}

net::ServerOptions ApiServer::server_options() {
  const auto handler = [this](net::Request request, net::Respond respond) {
    const auto question = std::make_shared<Question>(std::move(request), std::move(respond));
    if (const auto taken = take(question); !taken) question->refuse(taken.error());
  };
  return {.handler = handler, .max_body_bytes = kMaxBodyBytes};
}

Result<> ApiServer::take(const std::shared_ptr<Question>& question) {
  question->administrator = TRY(vouched_name(administrators_, question->request));
  const std::lock_guard lock(mutex_);
  return std::visit([&](const auto& leader) { return this->ask(leader, question); }, leader_);
}

Result<> ApiServer::ask(const OwnTerm& term, const std::shared_ptr<Question>& question) {
  const bool taken = term.core->offer([this, term, question] {
    if (const auto answered = answer_in(term, question); !answered) question->refuse(answered.error());
  });
  return taken ? Result<>() : std::unexpected(too_busy());
}

// Only the socket's requests are passed on. So none is passed on twice, and strangers cannot use up the workers.
Result<> ApiServer::ask(const OtherLeader& leader, const std::shared_ptr<Question>& question) {
  if (!question->request.peer.uid) {
    return std::unexpected(not_leader(fmt::format("{} leads, at {}", leader.name, net::to_string(leader.api))));
  }
  const bool taken = forwards_.offer(
      [leader, question] { question->reply(forward(leader, std::move(question->request), question->administrator)); });
  return taken ? Result<>() : std::unexpected(too_busy());
}

Result<> ApiServer::ask(const NoLeader& nobody, const std::shared_ptr<Question>& /*question*/) {
  return std::unexpected(not_leader(nobody.cause));
}

Result<> ApiServer::answer_in(const OwnTerm& term, const std::shared_ptr<Question>& question) {
  Controller& controller = *term.controller;
  const net::Request& request = question->request;
  Caller caller{question->administrator, Role::admin};
  if (caller.name.empty()) caller = TRY(bearer_of(controller.state(), request.bearer, controller.time().now()));
  if (request.path == kBackupPath) return back_up(caller, question);
  net::Response response = answer({controller, request, caller, term.agents});
  if (!term.core->leads()) return std::unexpected(too_late(request, response));
  question->reply(std::move(response));
  return {};
}

Result<> ApiServer::back_up(const Caller& caller, const std::shared_ptr<Question>& question) {
  if (question->request.method != "GET") return fail("wrong_method", "{} takes GET", quote(kBackupPath));
  if (!question->request.query.empty()) return fail("bad_request", "{} takes no parameter", quote(kBackupPath));
  if (caller.role != Role::admin)
    return fail("forbidden", "a backup holds the cluster's keys, so it needs the admin role");
  if (backing_up_.exchange(true)) return fail("busy", "another backup is being made; try again when it is done");
  const bool taken = backups_.offer([this, question, by = caller.name] {
    auto bytes = make_backup_();
    backing_up_ = false;
    if (!bytes) return question->refuse(bytes.error());
    log::info("{}: took a backup of {}", by, count_of(bytes->size(), "byte"));
    question->reply({.content_type = std::string(net::kOctetStream), .body = std::move(*bytes)});
  });
  if (!taken) backing_up_ = false;
  return taken ? Result<>() : std::unexpected(too_busy());
}

}  // namespace sublet::controller
