#include "controller/api/changes.h"

#include "common/sys/interfaces.h"
#include "controller/core/admission.h"

namespace sublet::controller::api {
namespace {

template <typename Request>
Result<v1::Change> execute(const ApiCall& call, const Request& request, const Command& command) {
  return call.controller.execute(command, call.controller.occasion(call.caller.name, request.note()),
                                 request.dry_run());
}

// Where another machine is likely to reach the controllers.
std::string join_address(const ApiCall& call) {
  if (const auto& all = call.controller.state().settings.network().controllers(); !all.empty()) {
    const std::string list = join(all, ",");
    return list.contains('[') ? "'" + list + "'" : list;
  }
  net::Endpoint agents = call.agents;
  if (agents.host == "0.0.0.0" || agents.host == "::") {
    const Strings addresses = sys::local_addresses();
    agents.host = addresses.empty() ? "127.0.0.1" : addresses.front();
  }
  if (agents.host.contains(':')) return "'" + net::to_string(agents) + "'";
  return agents.port == net::kAgentPort ? agents.host : net::to_string(agents);
}

}  // namespace

Result<v1::JoinToken> create_token(const ApiCall& call, const v1::JoinTokenRequest& request) {
  v1::JoinToken token = TRY(create_join_token(call.controller, request, call.caller.name));
  if (!request.dry_run()) {
    token.set_command(fmt::format("sublet-agent join {}{} --token {}", join_address(call),
                                  request.replace().empty() ? "" : " --name " + request.replace(), token.token()));
  }
  return token;
}

Result<v1::Change> setup(const ApiCall& call, const v1::SetupRequest& request) {
  return execute(call, request, Setup{request});
}

Result<v1::Change> off(const ApiCall& call, const v1::OffRequest& request) {
  return execute(call, request, Off{request.force()});
}

Result<v1::Change> lend(const ApiCall& call, const v1::NodesRequest& request) {
  return execute(call, request, Lend{request.nodes()});
}

Result<v1::Change> reclaim(const ApiCall& call, const v1::NodesRequest& request) {
  return execute(call, request, Reclaim{request.nodes()});
}

Result<v1::Change> accept_hardware(const ApiCall& call, const v1::NodesRequest& request) {
  return execute(call, request, AcceptHardware{request.nodes()});
}

Result<v1::Change> remove_machines(const ApiCall& call, const v1::NodesRequest& request) {
  return execute(call, request, RemoveMachines{request.nodes()});
}

Result<v1::Change> maintain(const ApiCall& call, const v1::NodesRequest& request) {
  return execute(call, request, Maintain{request.nodes()});
}

Result<v1::Change> release(const ApiCall& call, const v1::NodesRequest& request) {
  return execute(call, request, Release{request.nodes()});
}

Result<v1::Change> recover(const ApiCall& call, const v1::RecoverRequest& request) {
  return execute(call, request, Recover{.only_report = !request.confirm()});
}

Result<v1::ApiToken> create_access_token(const ApiCall& call, const v1::ApiTokenRequest& request) {
  return create_api_token(call.controller, request, call.caller.name);
}

Result<v1::Change> revoke_token(const ApiCall& call, const v1::RevokeTokenRequest& request) {
  return execute(call, request, RevokeToken{request.id()});
}

Result<v1::Change> set_setting(const ApiCall& call, const v1::SetSettingRequest& request) {
  return execute(call, request, SetSetting{request.key(), request.yaml()});
}

Result<v1::Change> unset_setting(const ApiCall& call, const v1::SetSettingRequest& request) {
  return execute(call, request, UnsetSetting{request.key()});
}

Result<v1::Change> apply_settings(const ApiCall& call, const v1::ApplySettingsRequest& request) {
  ApplySettings command{.yaml = request.yaml()};
  if (request.has_if_version()) command.if_version = request.if_version();
  return execute(call, request, command);
}

Result<v1::Change> roll_back(const ApiCall& call, const v1::RollbackRequest& request) {
  const v1::Settings settings = TRY(call.controller.settings(request.version()));
  return execute(call, request, RollBack{request.version(), settings});
}

}  // namespace sublet::controller::api
