#include "common/net/endpoint.h"

#include <arpa/inet.h>

#include <algorithm>

#include "common/base/text.h"

namespace sublet::net {
namespace {

constexpr size_t kMaxHostBytes = 253;
constexpr uint16_t kHttpPort = 80;
constexpr uint16_t kHttpsPort = 443;

bool is_ipv6(std::string_view text) {
  in6_addr address{};
  return is_made_of(text, ":.") && inet_pton(AF_INET6, std::string(text).c_str(), &address) == 1;
}

bool is_visible_ascii(char letter) { return letter > ' ' && letter <= '~'; }

// The error's message is the fault alone.
Result<Endpoint> read_endpoint(std::string_view text, uint16_t default_port) {
  if (is_ipv6(text)) return fail("", "an IPv6 address goes in brackets");
  const bool bracketed = text.starts_with('[') && text.contains(']');
  const std::string_view typed = text.substr(0, bracketed ? text.find(']') + 1 : text.find(':'));
  const std::string_view host = bracketed ? typed.substr(1, typed.size() - 2) : typed;
  if (host.empty()) return fail("", "it has no host");
  if (bracketed ? !is_ipv6(host) : !is_made_of(host, ".-_") || host.size() > kMaxHostBytes) {
    return fail("", "{} is neither a host name nor an IP address", quote(typed));
  }
  const std::string_view rest = text.substr(typed.size());
  if (rest.empty()) return Endpoint{std::string(host), default_port};
  const auto port = rest.starts_with(':') ? parse_number<uint16_t>(rest.substr(1)) : std::nullopt;
  if (!port) return fail("", "the port must be a number up to 65535");
  return Endpoint{std::string(host), *port};
}

Result<Url> read_url(std::string_view text) {
  if (!std::ranges::all_of(text, is_visible_ascii)) {
    return fail("", "spaces and characters outside ASCII must be percent-encoded");
  }
  const bool tls = lower(text).starts_with("https://");
  if (!tls && !lower(text).starts_with("http://")) return fail("", "it must begin with http:// or https://");
  text = text.substr(0, text.find('#')).substr(text.find("//") + 2);
  const std::string_view authority = text.substr(0, text.find_first_of("/?"));
  if (authority.contains('@')) return fail("", "it may not hold a user name or a password");
  const Endpoint endpoint = TRY(read_endpoint(authority, tls ? kHttpsPort : kHttpPort));
  if (endpoint.port == 0) return fail("", "the port may not be 0");
  const std::string target(text.substr(authority.size()));
  return Url{tls, endpoint, target.starts_with('/') ? target : "/" + target};
}

}  // namespace

Result<Endpoint> parse_endpoint(std::string_view text, uint16_t default_port) {
  if (text.contains("://")) return fail("bad_address", "{} is a URL; write only HOST or HOST:PORT", quote(text));
  auto endpoint = read_endpoint(trim(text), default_port);
  if (!endpoint) return fail("bad_address", "{} is not HOST[:PORT]: {}", quote(text), endpoint.error().message);
  return endpoint;
}

Result<std::vector<Endpoint>> parse_endpoints(std::string_view text, uint16_t default_port) {
  std::vector<Endpoint> endpoints;
  for (const std::string& piece : split(text, ',')) {
    endpoints.push_back(TRY(parse_endpoint(piece, default_port)));
    if (endpoints.back().port == 0) return fail("bad_address", "{} has port 0, where nothing can listen", quote(piece));
  }
  return endpoints;
}

std::string to_string(const Endpoint& endpoint) {
  if (endpoint.host.contains(':')) return fmt::format("[{}]:{}", endpoint.host, endpoint.port);
  return fmt::format("{}:{}", endpoint.host, endpoint.port);
}

Result<Url> parse_url(std::string_view text) {
  auto url = read_url(text);
  if (url) return url;
  // What stands before an @ may be a password.
  return fail("bad_url", "{} is not usable: {}", text.contains('@') ? "the URL" : quote(text), url.error().message);
}

}  // namespace sublet::net
