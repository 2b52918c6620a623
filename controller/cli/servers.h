// Where the controllers are, and how this caller proves itself to them.
#pragma once

#include <variant>

#include "common/net/api_token.h"
#include "common/net/client.h"

namespace sublet::cli {

inline constexpr std::string_view kDefaultSocket = "/run/sublet-controller/api.sock";

// A Unix socket, or a TLS port.
using Server = std::variant<std::filesystem::path, net::Endpoint>;

struct Servers {
  std::vector<Server> all;
  net::ApiToken token;  // May be empty if all are sockets.

  Result<net::Response> call(const Server& server, net::Request request, const net::CallLimits& limits) const;
};

// `list` is the value of --server. The token is the file's, or else that in $SUBLET_TOKEN.
Result<Servers> find_servers(const std::string& list, const std::optional<std::string>& token_file);

bool is_socket(const Server& server);
std::string to_string(const Server& server);

}  // namespace sublet::cli
