// Addresses as people type them: HOST[:PORT], lists of those, and URLs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.h"

namespace sublet::net {

inline constexpr uint16_t kAgentPort = 7710;
inline constexpr uint16_t kApiPort = 7711;

struct Endpoint {
  std::string host;  // A name or an address. IPv6 has no brackets here.
  uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;
};

// "head", "10.0.0.1:7710", "[fd00::1]:7710". Port 0 is read, since it asks a listener for any free port.
// The error is "bad_address".
Result<Endpoint> parse_endpoint(std::string_view text, uint16_t default_port);
// One or more places to connect to, between commas. Port 0 is refused.
Result<std::vector<Endpoint>> parse_endpoints(std::string_view text, uint16_t default_port);
// With the port, in the form that parse_endpoint reads.
std::string to_string(const Endpoint& endpoint);

struct Url {
  bool tls = false;
  Endpoint endpoint;
  std::string target;  // The path and the query, still encoded. At least "/".
};

// An http:// or https:// URL with no user name. The error is "bad_url".
Result<Url> parse_url(std::string_view text);

}  // namespace sublet::net
