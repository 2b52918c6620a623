#include "controller/cli/servers.h"

#include <algorithm>
#include <cstdlib>

#include "common/base/text.h"
#include "common/sys/files.h"

namespace sublet::cli {
namespace {

constexpr std::string_view kHttps = "https://";
constexpr size_t kMaxTokenFileBytes = 4096;

bool socket_exists(std::string_view path) {
  std::error_code ignored;
  return std::filesystem::is_socket(path, ignored);
}

std::unexpected<Error> bad_server(std::string_view fault) {
  return fail("usage",
              "--server (or $SUBLET_SERVER): {}. Give socket paths, HOST[:PORT] or https://HOST[:PORT], between commas",
              fault);
}

Result<Server> parse_server(std::string_view text) {
  if (lower(text).starts_with(kHttps)) {
    text.remove_prefix(kHttps.size());
    if (text.ends_with('/')) text.remove_suffix(1);
  } else if (text.contains("://")) {
    return bad_server("the API is served over https alone");
  } else if (text.contains('/') || socket_exists(text)) {
    return std::filesystem::path(text);
  }
  if (text.contains('@')) return bad_server("an address takes no user name or password");
  const auto endpoints = net::parse_endpoints(text, net::kApiPort);
  if (!endpoints) return bad_server(endpoints.error().message);
  return endpoints->front();
}

Result<std::vector<Server>> parse_servers(const std::string& list) {
  // A socket's own name may hold a comma.
  if (socket_exists(list)) return std::vector<Server>{std::filesystem::path(list)};
  std::vector<Server> servers;
  for (const std::string& piece : split(list, ',')) servers.push_back(TRY(parse_server(trim(piece))));
  return servers;
}

Result<net::ApiToken> parse_token(std::string_view text, std::string_view source) {
  auto token = net::parse_api_token(text);
  if (!token) return fail(token.error().code, "{}: {}", source, token.error().message);
  return token;
}

Result<net::ApiToken> token_in_file(const std::string& path) {
  if (path.starts_with("sublet-api1-") && !sys::path_exists(path)) {
    return fail("usage", "--token-file takes the name of a file; the token itself goes in $SUBLET_TOKEN");
  }
  return parse_token(TRY(sys::read_file(path, kMaxTokenFileBytes)), path);
}

Result<net::ApiToken> token_in_environment(const std::vector<Server>& servers) {
  const char* variable = std::getenv("SUBLET_TOKEN");
  const std::string_view text = variable ? variable : "";
  auto token = parse_token(text, "$SUBLET_TOKEN");
  const auto remote = std::ranges::find_if_not(servers, is_socket);
  // Root needs none on a socket, and its scripts may keep a join token under this name.
  if (remote == servers.end()) return token.value_or(net::ApiToken());
  if (!text.empty()) return token;
  return fail("usage",
              "{} needs an API token, in $SUBLET_TOKEN or --token-file. Make one on a controller's machine with "
              "`sudo sublet tokens create --role operator`",
              to_string(*remote));
}

}  // namespace

Result<net::Response> Servers::call(const Server& server, net::Request request, const net::CallLimits& limits) const {
  request.bearer = token.secret;
  if (is_socket(server)) return net::call_unix(std::get<std::filesystem::path>(server), request, limits);
  return net::call_pinned(std::get<net::Endpoint>(server), token.ca_fingerprint, request, limits);
}

Result<Servers> find_servers(const std::string& list, const std::optional<std::string>& token_file) {
  Servers servers;
  servers.all = TRY(parse_servers(list));
  servers.token = TRY(token_file ? token_in_file(*token_file) : token_in_environment(servers.all));
  return servers;
}

bool is_socket(const Server& server) { return std::holds_alternative<std::filesystem::path>(server); }

std::string to_string(const Server& server) {
  if (is_socket(server)) return std::get<std::filesystem::path>(server).native();
  return net::to_string(std::get<net::Endpoint>(server));
}

}  // namespace sublet::cli
