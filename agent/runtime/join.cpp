#include "agent/runtime/join.h"

#include <algorithm>
#include <thread>

#include "agent/model/stored.h"
#include "agent/runtime/renewal.h"
#include "common/base/messages.h"
#include "common/net/client.h"
#include "common/net/join_token.h"
#include "common/slurm/names.h"
#include "common/sys/interfaces.h"

namespace sublet::agent {
namespace {

constexpr Duration kRoundPause = 500ms;
constexpr Duration kTimeToConnectAmongSeveral = 2s;

struct Controllers {
  std::vector<net::Endpoint> endpoints;
  std::string ca_fingerprint;
  Duration patience;

  bool are_several() const { return endpoints.size() > 1; }
};

// It is on disk before the controller hears of it, so that a join whose answer is lost can be repeated.
Result<std::string> own_key(const Paths& paths) {
  auto present = sys::read_file(paths.key);
  if (present || present.error().code != "not_found") return present;
  std::string key = TRY(net::make_key());
  TRY(sys::make_directory(paths.state, {.mode = 0700}));
  TRY(sys::write_file(paths.key, key, {.mode = 0600}));
  return key;
}

Result<v1::JoinResponse> ask_one(const net::Endpoint& endpoint, const Controllers& controllers,
                                 const v1::JoinRequest& request) {
  net::CallLimits limits{.deadline = 20s, .max_response_bytes = 64U << 10U};
  if (controllers.are_several()) limits.connect_deadline = kTimeToConnectAmongSeveral;
  const net::Request post{.method = "POST",
                          .path = "/v1/join",
                          .content_type = std::string(net::kProtobuf),
                          .body = request.SerializeAsString()};
  const net::Response response = TRY(net::call_pinned(endpoint, controllers.ca_fingerprint, post, limits));
  v1::JoinResponse answer;
  const bool readable = response.content_type == net::kProtobuf && answer.ParseFromString(response.body);
  if (readable && !answer.error_code().empty()) {
    const std::string place = response.status >= 500 ? net::to_string(endpoint) + ": " : "";
    return fail(one_line(answer.error_code()), "{}{}", place, one_line(answer.error_message()));
  }
  if (readable && response.status == 200) return answer;
  return fail("bad_response", "{} answered the join with status {}", net::to_string(endpoint), response.status);
}

// A join is safe to repeat, so a lost answer passes too.
bool may_pass(const Error& error) {
  return includes(Strings{"unreachable", "timed_out", "bad_response", "not_leader", "superseded", "busy"}, error.code);
}

std::unexpected<Error> nobody_answered(const std::vector<Error>& failures) {
  Strings messages;
  for (const Error& failure : failures) messages.push_back(failure.message);
  const bool all_foreign = std::ranges::none_of(failures, may_pass);
  return fail(all_foreign ? "wrong_ca" : "unreachable", "{}. {}", join(messages, "; "),
              all_foreign ? "See that the token was made by that controller"
                          : "See that sublet-controller runs there, and that its port is open to this machine");
}

// Only the leader listens, and during a takeover nobody does.
Result<v1::JoinResponse> ask_any(const Controllers& controllers, const v1::JoinRequest& request) {
  const auto limit = SteadyClock::now() + (controllers.are_several() ? controllers.patience : 0s);
  for (;; std::this_thread::sleep_for(kRoundPause)) {
    std::vector<Error> failures;
    for (const net::Endpoint& endpoint : controllers.endpoints) {
      auto answer = ask_one(endpoint, controllers, request);
      if (answer || !(may_pass(answer.error()) || answer.error().code == "wrong_ca")) return answer;
      failures.push_back(answer.error());
    }
    if (SteadyClock::now() >= limit || std::ranges::none_of(failures, may_pass)) return nobody_answered(failures);
  }
}

// Another controller, or another name, would know nothing of what this machine holds for the first.
Result<> check_free_to_change(const Paths& paths, const v1::Identity& identity) {
  const auto assignment = TRY(Stored<v1::Assignment>::load(paths.assignment));
  const v1::Phase phase = TRY(Stored<v1::HandoverState>::load(paths.handover_state))->phase();
  if (!assignment->cluster().member() && phase == v1::PHASE_NONE) return {};
  return fail("already_joined",
              "this machine is part of a Slurm cluster as {}, so it cannot take another name or controller. First take "
              "it out with `sublet setup` or `sublet off` on the controller that it has",
              identity.name());
}

Result<std::string> choose_name(const Paths& paths, const JoinOrder& order, const std::string& ca_fingerprint) {
  const auto stored = TRY(Stored<v1::Identity>::load(paths.identity));
  const bool joined_before = !stored->name().empty();
  std::string name = order.name.value_or(joined_before ? stored->name() : sys::short_hostname());
  if (const auto valid = slurm::check_node_name(name); !valid) {
    return fail(valid.error().code, "{}. Give the machine a name with --name", valid.error().message);
  }
  if (!joined_before) return name;
  const std::string own_ca = TRY(net::certificate_fingerprint(stored->ca_pem()));
  if (own_ca != ca_fingerprint || name != stored->name()) TRY(check_free_to_change(paths, *stored));
  return name;
}

v1::Identity identity_from(const v1::JoinResponse& answer, const std::string& name, const Controllers& controllers) {
  v1::Identity identity;
  identity.set_machine_id(answer.machine_id());
  identity.set_name(name);
  for (const net::Endpoint& endpoint : controllers.endpoints) identity.add_controllers(net::to_string(endpoint));
  identity.set_certificate_pem(answer.certificate_pem());
  identity.set_ca_pem(answer.ca_pem());
  if (answer.has_renew_at()) *identity.mutable_renew_at() = answer.renew_at();
  return identity;
}

v1::Identity without_certificate(v1::Identity identity) {
  identity.clear_certificate_pem();
  identity.clear_renew_at();
  return identity;
}

// The old stamp would outrank the controller's, or pass for proof of lost writes. The rest is followed until the
// controller sends another, since a job may be running.
Result<> forget_stamp(const Paths& paths) {
  auto assignment = TRY(Stored<v1::Assignment>::load(paths.assignment));
  if (!assignment->has_stamp()) return {};
  return assignment.change([](v1::Assignment& held) { held.clear_stamp(); });
}

// The identity goes last, so that a join cut short does the rest again.
Result<Joined> keep(const Paths& paths, const v1::Identity& identity) {
  const sys::Fd only_writer = TRY(lock_identity(paths, sys::Contention::wait));
  auto stored = TRY(Stored<v1::Identity>::load(paths.identity));
  if (!stored->ca_pem().empty() && stored->ca_pem() != identity.ca_pem()) TRY(sys::remove_file(paths.assignment));
  if (stored->machine_id() != identity.machine_id()) TRY(forget_stamp(paths));
  const bool changed = !same(without_certificate(identity), without_certificate(*stored));
  TRY(stored.replace(identity));
  return Joined{identity, changed};
}

}  // namespace

Result<Joined> join_cluster(const Paths& paths, const JoinOrder& order) {
  const std::vector<net::Endpoint> endpoints = TRY(net::parse_endpoints(order.controllers, net::kAgentPort));
  const net::JoinToken token = TRY(net::parse_join_token(order.token));
  const Controllers controllers{endpoints, token.ca_fingerprint, order.patience};
  v1::JoinRequest request;
  request.set_token_secret(token.secret);
  request.set_name(TRY(choose_name(paths, order, token.ca_fingerprint)));
  request.set_renews(true);
  const std::string key = TRY(own_key(paths));
  request.set_certificate_request_pem(TRY(net::make_certificate_request(key)));

  const v1::Identity identity = identity_from(TRY(ask_any(controllers, request)), request.name(), controllers);
  if (const auto usable = credentials_of(identity, key); !usable) {
    return fail("bad_response", "the controller's answer is of no use: {}", usable.error().message);
  }
  return keep(paths, identity);
}

}  // namespace sublet::agent
