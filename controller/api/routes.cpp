#include "controller/api/routes.h"

#include "common/base/json.h"
#include "controller/api/changes.h"
#include "controller/api/queries.h"
#include "controller/core/http_status.h"

namespace sublet::controller {
namespace {

constexpr std::string_view kPrefix = "/api/v1/";

struct Route {
  std::string_view method;
  std::string_view path;  // After the prefix. One that ends in "/" stands for all below it.
  Strings parameters;     // Those that its query may have.
  std::function<Result<std::string>(const ApiCall&)> handle;
  Role needs = Role::admin;

  bool covers(std::string_view asked) const {
    if (!asked.starts_with(kPrefix)) return false;
    asked.remove_prefix(kPrefix.size());
    return path.ends_with('/') ? asked.starts_with(path) : asked == path;
  }
};

template <typename Answer>
Route get(std::string_view path, Result<Answer> (*query)(const ApiCall&), Strings parameters = {}) {
  const auto handle = [query](const ApiCall& call) -> Result<std::string> { return to_json(TRY(query(call))); };
  return {"GET", path, std::move(parameters), handle};
}

template <typename Answer, typename Body>
Route post(std::string_view path, Result<Answer> (*action)(const ApiCall&, const Body&)) {
  const auto handle = [action](const ApiCall& call) -> Result<std::string> {
    Body body;
    const std::string_view json = call.request.body;
    if (const auto read = from_json(json.empty() ? "{}" : json, body, UnknownFields::refuse); !read) {
      return fail("bad_request", "{}", read.error().message);
    }
    return to_json(TRY(action(call, body)));
  };
  return {"POST", path, {}, handle};
}

Route for_operators(Route route) {
  route.needs = Role::operator_;
  return route;
}

const std::vector<Route>& routes() {
  static const std::vector<Route> all{
      for_operators(get("status", api::status)),
      for_operators(get("nodes", api::nodes)),
      for_operators(get("nodes/", api::why)),
      for_operators(get("history", api::history, {"limit", "node"})),
      for_operators(get("settings", api::settings, {"version"})),
      for_operators(post("progress", api::progress)),
      for_operators(get("whoami", api::whoami)),
      get("tokens", api::tokens),
      post("tokens", api::create_access_token),
      post("tokens/revoke", api::revoke_token),
      post("recover", api::recover),
      post("join-tokens", api::create_token),
      post("setup", api::setup),
      post("off", api::off),
      for_operators(post("lend", api::lend)),
      for_operators(post("reclaim", api::reclaim)),
      post("nodes/accept", api::accept_hardware),
      post("nodes/maintain", api::maintain),
      post("nodes/release", api::release),
      post("nodes/remove", api::remove_machines),
      post("settings/set", api::set_setting),
      post("settings/unset", api::unset_setting),
      post("settings/apply", api::apply_settings),
      post("settings/rollback", api::roll_back),
  };
  return all;
}

Result<const Route*> find_route(const net::Request& request) {
  const Route* other_method = nullptr;
  for (const Route& route : routes()) {
    if (!route.covers(request.path)) continue;
    if (route.method == request.method) return &route;
    other_method = &route;
  }
  if (other_method) return fail("wrong_method", "{} takes {}", quote(request.path), other_method->method);
  return fail("unknown_path", "the API has no {}; this controller may be older than the client", quote(request.path));
}

Result<std::string> answer_json(const ApiCall& call) {
  const Route* route = TRY(find_route(call.request));
  if (call.caller.role < route->needs) {
    return fail("forbidden", "{} has the role {}, and this needs {}; ask an administrator", call.caller.name,
                role_name(call.caller.role), role_name(route->needs));
  }
  for (const auto& [name, value] : call.request.query) {
    if (!includes(route->parameters, name)) {
      return fail("bad_request", "{} takes no parameter {}", quote(call.request.path), quote(name));
    }
  }
  return route->handle(call);
}

}  // namespace

net::Response answer(const ApiCall& call) {
  auto json = answer_json(call);
  if (!json) return net::error_response(http_status(json.error()), json.error());
  return {.body = std::move(*json)};
}

}  // namespace sublet::controller
