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

const std::vector<Route>& routes() {
  static const std::vector<Route> all{
      get("status", api::status),
      get("nodes", api::nodes),
      get("nodes/", api::why),
      get("history", api::history, {"limit", "node"}),
      get("settings", api::settings, {"version"}),
      post("progress", api::progress),
      post("join-tokens", api::create_token),
      post("setup", api::setup),
      post("off", api::off),
      post("lend", api::lend),
      post("reclaim", api::reclaim),
      post("nodes/accept", api::accept_hardware),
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
