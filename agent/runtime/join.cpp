#include "agent/runtime/join.h"

#include "agent/model/stored.h"
#include "common/base/messages.h"
#include "common/net/client.h"
#include "common/net/join_token.h"
#include "common/net/pki.h"
#include "common/slurm/names.h"
#include "common/sys/interfaces.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::agent {
namespace {

// It is on disk before the controller hears of it, so that a join whose answer is lost can be repeated.
Result<std::string> own_key(const Paths& paths) {
  auto present = sys::read_file(paths.key);
  if (present || present.error().code != "not_found") return present;
  std::string key = TRY(net::make_key());
  TRY(sys::make_directory(paths.state, {.mode = 0700}));
  TRY(sys::write_file(paths.key, key, {.mode = 0600}));
  return key;
}

Result<v1::JoinResponse> ask_one(const net::Endpoint& endpoint, const std::string& ca_fingerprint,
                                 const v1::JoinRequest& request) {
  const net::Response response = TRY(net::call_pinned(endpoint, ca_fingerprint,
                                                      {.method = "POST",
                                                       .path = "/v1/join",
                                                       .content_type = std::string(net::kProtobuf),
                                                       .body = request.SerializeAsString()},
                                                      {.deadline = 20s, .max_response_bytes = 64U << 10U}));
  v1::JoinResponse answer;
  const bool readable = response.content_type == net::kProtobuf && answer.ParseFromString(response.body);
  if (readable && !answer.error_code().empty()) {
    return fail(one_line(answer.error_code()), "{}", one_line(answer.error_message()));
  }
  if (readable && response.status == 200) return answer;
  return fail("bad_response", "{} answered the join with status {}", net::to_string(endpoint), response.status);
}

Result<v1::JoinResponse> ask_any(const std::vector<net::Endpoint>& endpoints, const std::string& ca_fingerprint,
                                 const v1::JoinRequest& request) {
  Strings failures;
  for (const net::Endpoint& endpoint : endpoints) {
    auto answer = ask_one(endpoint, ca_fingerprint, request);
    if (answer || (answer.error().code != "unreachable" && answer.error().code != "timed_out")) return answer;
    failures.push_back(answer.error().message);
  }
  return fail("unreachable", "{}. See that sublet-controller runs there, and that its port is open to this machine",
              join(failures, "; "));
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

}  // namespace

Result<Joined> join_cluster(const Paths& paths, const JoinOrder& order) {
  const std::vector<net::Endpoint> endpoints = TRY(net::parse_endpoints(order.controllers, net::kAgentPort));
  const net::JoinToken token = TRY(net::parse_join_token(order.token));
  auto stored = TRY(Stored<v1::Identity>::load(paths.identity));
  const bool joined_before = !stored->name().empty();
  const std::string name = order.name.value_or(joined_before ? stored->name() : sys::short_hostname());
  if (const auto valid = slurm::check_node_name(name); !valid) {
    return fail(valid.error().code, "{}. Give the machine a name with --name", valid.error().message);
  }
  const bool other_ca = joined_before && TRY(net::certificate_fingerprint(stored->ca_pem())) != token.ca_fingerprint;
  if (other_ca || (joined_before && name != stored->name())) TRY(check_free_to_change(paths, *stored));

  v1::JoinRequest request;
  request.set_token_secret(token.secret);
  request.set_name(name);
  request.set_certificate_request_pem(TRY(net::make_certificate_request(TRY(own_key(paths)))));
  const v1::JoinResponse answer = TRY(ask_any(endpoints, token.ca_fingerprint, request));

  v1::Identity identity = *stored;
  identity.clear_controllers();
  for (const net::Endpoint& endpoint : endpoints) identity.add_controllers(net::to_string(endpoint));
  if (answer.machine_id() != stored->machine_id()) {
    identity.set_machine_id(answer.machine_id());
    identity.set_name(name);
    identity.set_certificate_pem(answer.certificate_pem());
    identity.set_ca_pem(answer.ca_pem());
  }
  const bool changed = !same(identity, *stored);
  if (other_ca) TRY(sys::remove_file(paths.assignment));  // Its stamp would outrank the new controller's.
  TRY(stored.replace(identity));
  return Joined{identity, changed};
}

}  // namespace sublet::agent
