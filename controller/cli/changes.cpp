// The commands that change something: send it, show the answer, and wait if asked to.
#include "controller/cli/actions.h"
#include "controller/cli/render.h"
#include "controller/cli/settings_file.h"
#include "controller/cli/table.h"
#include "controller/cli/wait.h"

namespace sublet::cli {
namespace {

struct Manner {
  std::optional<Duration> default_timeout = 30min;
  JobFate jobs = JobFate::awaited;
  Effect effect = Effect::repeatable;
};

Result<std::optional<Duration>> timeout_of(const Context& context) {
  if (context.typed.has("timeout") && !context.typed.has("wait")) {
    return fail("usage", "--timeout limits --wait, which was not given");
  }
  return context.duration("timeout");
}

template <typename Request>
Request new_request(const Context& context) {
  Request request;
  request.set_note(context.typed.value("note"));
  request.set_dry_run(context.typed.has("dry-run"));
  return request;
}

CallTerms terms_of(const Context& context, Effect effect) {
  return {.effect = context.typed.has("dry-run") ? Effect::none : effect};
}

// People see the answer before the wait. Programs get one document, after it.
Result<> submit(const Context& context, std::string_view path, const Message& request, const Manner& manner = {}) {
  const std::optional<Duration> timeout = TRY(timeout_of(context));
  const CallTerms terms = terms_of(context, manner.effect);
  const auto change = TRY(context.api.call<v1::Change>(post_request(path, request), terms));
  if (!context.typed.has("json")) context.console.out << render_change(change, manner.jobs) << std::flush;
  context.console.err << render_warnings(change.warnings());
  const bool waits = context.typed.has("wait") && terms.effect != Effect::none && change.has_goal();
  if (waits) {
    TRY(await_goal(context.api, change.goal(), timeout ? timeout : manner.default_timeout, context.console.err));
  }
  context.print(change, waits ? render_reached(change.goal()) : "");
  return {};
}

Result<> submit_nodes(const Context& context, std::string_view path, const Manner& manner = {}) {
  auto request = new_request<v1::NodesRequest>(context);
  request.set_nodes(join(context.typed.all("nodes"), ","));
  return submit(context, path, request, manner);
}

Result<> name_doomed_jobs(const Context& context, v1::OffRequest request) {
  TRY(timeout_of(context));
  request.set_dry_run(true);
  const auto trial = TRY(context.api.call<v1::Change>(post_request("off", request)));
  context.console.err << render_jobs("About to end", trial.jobs()) << render_warnings(trial.warnings()) << std::flush;
  return {};
}

template <typename Request>
Result<Request> new_token_request(const Context& context) {
  TRY(timeout_of(context));
  TRY(context.duration("ttl"));
  auto request = new_request<Request>(context);
  request.set_ttl(context.typed.value("ttl"));
  return request;
}

// A script's unset variable must not make a token that is good for more than was meant.
Result<std::string> replaced_node(const Context& context) {
  if (context.typed.find("replace") == "") return fail("usage", "--replace needs a machine's name");
  return context.typed.value("replace");
}

}  // namespace

Result<> create_join_token(const Context& context) {
  auto request = TRY(new_token_request<v1::JoinTokenRequest>(context));
  request.set_replace(TRY(replaced_node(context)));
  if (const auto uses = TRY(context.number("uses", 1))) request.set_uses(*uses);
  const auto token = TRY(
      context.api.call<v1::JoinToken>(sparse_post_request("join-tokens", request), terms_of(context, Effect::once)));
  context.print(token, request.dry_run() ? "" : shown(token.command()) + "\n");
  if (!context.typed.has("json")) context.console.err << render_token_advice(request, token);
  return {};
}

Result<> create_token(const Context& context) {
  auto request = TRY(new_token_request<v1::ApiTokenRequest>(context));
  request.set_role(context.typed.value("role"));
  const auto token =
      TRY(context.api.call<v1::ApiToken>(post_request("tokens", request), terms_of(context, Effect::once)));
  context.print(token, request.dry_run() ? "" : shown(token.token()) + "\n");
  if (!context.typed.has("json")) context.console.err << render_token_advice(request, token);
  return {};
}

Result<> revoke_token(const Context& context) {
  auto request = new_request<v1::RevokeTokenRequest>(context);
  request.set_id(context.typed.value("id"));
  // The controller would quote it.
  if (net::parse_api_token(request.id())) {
    return fail("usage", "give the token's id, as `sublet tokens list` shows it, and not the token itself");
  }
  return submit(context, "tokens/revoke", request);
}

Result<> recover(const Context& context) {
  auto request = new_request<v1::RecoverRequest>(context);
  request.set_confirm(context.typed.has("confirm"));
  return submit(context, "recover", request, {.effect = request.confirm() ? Effect::repeatable : Effect::none});
}

Result<> set_up(const Context& context) {
  const args::Invocation& typed = context.typed;
  auto request = new_request<v1::SetupRequest>(context);
  request.set_head(typed.value("head"));
  request.set_nodes(typed.value("nodes"));
  request.set_all_nodes(typed.has("all-nodes"));
  if (typed.has("login-nodes")) request.set_login_nodes(typed.value("login-nodes"));
  if (typed.has("cluster-name")) request.set_cluster_name(typed.value("cluster-name"));
  if (typed.has("partition")) request.set_partition(typed.value("partition"));
  return submit(context, "setup", request);
}

Result<> turn_off(const Context& context) {
  auto request = new_request<v1::OffRequest>(context);
  request.set_force(context.typed.has("force"));
  if (request.force() && !request.dry_run()) TRY(name_doomed_jobs(context, request));
  return submit(context, "off", request, {.jobs = request.force() ? JobFate::ended : JobFate::awaited});
}

Result<> lend(const Context& context) { return submit_nodes(context, "lend"); }

// A job may run for weeks.
Result<> reclaim(const Context& context) { return submit_nodes(context, "reclaim", {.default_timeout = std::nullopt}); }

Result<> accept_nodes(const Context& context) { return submit_nodes(context, "nodes/accept"); }

Result<> maintain_nodes(const Context& context) {
  return submit_nodes(context, "nodes/maintain", {.default_timeout = std::nullopt});
}

Result<> release_nodes(const Context& context) { return submit_nodes(context, "nodes/release"); }

Result<> remove_nodes(const Context& context) { return submit_nodes(context, "nodes/remove"); }

Result<> set_setting(const Context& context) {
  auto request = new_request<v1::SetSettingRequest>(context);
  request.set_key(context.typed.value("key"));
  request.set_yaml(context.typed.value("yaml"));
  return submit(context, "settings/set", request);
}

Result<> unset_setting(const Context& context) {
  auto request = new_request<v1::SetSettingRequest>(context);
  request.set_key(context.typed.value("key"));
  return submit(context, "settings/unset", request);
}

Result<> apply_settings(const Context& context) {
  auto request = new_request<v1::ApplySettingsRequest>(context);
  if (const auto version = TRY(context.number("if-version"))) request.set_if_version(*version);
  request.set_yaml(TRY(read_settings_file(context.typed.value("file"), context.console.in)));
  // Sent again, it would be refused for the version that it made itself.
  return submit(context, "settings/apply", request,
                {.effect = request.has_if_version() ? Effect::once : Effect::repeatable});
}

Result<> roll_back_settings(const Context& context) {
  auto request = new_request<v1::RollbackRequest>(context);
  request.set_version(TRY(parse_version(context.typed.value("version"))));
  return submit(context, "settings/rollback", request);
}

}  // namespace sublet::cli
