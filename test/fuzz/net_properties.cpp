#include "common/net/api_token.h"
#include "common/net/endpoint.h"
#include "common/net/http.h"
#include "common/net/join_token.h"
#include "common/sys/interfaces.h"
#include "test/fuzz/property.h"

namespace sublet::fuzz {
namespace {

bool endpoints(const std::string& input) {
  const auto parsed = net::parse_endpoints(input, net::kAgentPort);
  if (!accepted(parsed)) return false;
  HOLDS(parsed->size() == split(input, ',').size());
  for (const net::Endpoint& endpoint : *parsed) {
    HOLDS(matches(to_string(endpoint), R"(([-A-Za-z0-9._]+|\[[0-9A-Fa-f:.]+\]):[1-9][0-9]*)"));
    HOLDS(input.contains(endpoint.host));
    HOLDS(granted(net::parse_endpoint(to_string(endpoint), 1)) == endpoint);
  }
  return true;
}

bool url(const std::string& input) {
  const auto parsed = net::parse_url(input);
  if (!accepted(parsed)) return false;
  HOLDS(matches(parsed->target, "/[!\"$-~]*"));  // It goes into a request line as it is.
  const std::string scheme = parsed->tls ? "https://" : "http://";
  HOLDS(lower(input).starts_with(scheme));
  const net::Url again = granted(net::parse_url(scheme + to_string(parsed->endpoint) + parsed->target));
  HOLDS(again.tls == parsed->tls && again.endpoint == parsed->endpoint && again.target == parsed->target);
  return true;
}

void survives_encoding(const net::Request& request) {
  const std::string target = net::encode_target(request);
  HOLDS(matches(target, "/[-A-Za-z0-9._~/%?&=]*"));
  const net::Request again = granted(net::decode_target(target));
  HOLDS(again.path == request.path && again.query == request.query);
}

bool request_target(const std::string& input) {
  const auto is_text = [](const std::string& text) { return is_unicode(text) && !text.contains('\0'); };
  if (is_text(input)) survives_encoding({.path = "/" + input, .query = {{input, input}}});
  const auto request = net::decode_target(input);
  if (!accepted(request)) return false;
  HOLDS(is_text(request->path));
  for (const auto& [name, value] : request->query) HOLDS(is_text(name) && is_text(value));
  survives_encoding(*request);
  return true;
}

// "10.0.0.1" as 32 characters, each 0 or 1.
std::string bits_of(const std::string& address) {
  std::string bits;
  for (const std::string& octet : split(address, '.')) bits += fmt::format("{:08b}", std::stoi(octet));
  return bits;
}

// "NETWORK;ADDRESS"
bool cidr(const std::string& input) {
  const std::string octet = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
  const std::string ipv4 = "(" + octet + "\\.){3}" + octet;
  const Strings given = pieces(input, 2);
  const auto parsed = sys::parse_cidr(given[0]);
  HOLDS(accepted(parsed) == matches(given[0], ipv4 + "/0*(3[0-2]|[12]?[0-9])"));
  HOLDS(sys::parse_ipv4(given[1]).has_value() == matches(given[1], ipv4));
  if (!parsed) return false;
  const Strings network = split(given[0], '/');
  const std::string prefix = bits_of(network[0]).substr(0, std::stoul(network[1]));
  HOLDS(parsed->contains(given[1]) == (matches(given[1], ipv4) && bits_of(given[1]).starts_with(prefix)));
  return true;
}

bool is_read(const std::string& input, const std::string& prefix, auto parse, auto format) {
  const auto token = parse(input);
  HOLDS(accepted(token) ==
        matches(input, "(\xEF\xBB\xBF)?[ \t\r\n]*" + prefix + "[0-9a-f]{64}-[0-9a-f]{32}[ \t\r\n]*"));
  HOLDS(token ? input.contains(format(*token)) : !matches(token.error().message, ".*[0-9a-f]{8}.*"));
  return token.has_value();
}

bool tokens(const std::string& input) {
  const bool joins = is_read(input, "sublet1-", net::parse_join_token, net::format_join_token);
  return is_read(input, "sublet-api1-", net::parse_api_token, net::format_api_token) || joins;
}

}  // namespace

std::vector<Target> net_targets() {
  return {{"endpoints", "each is a plain host and a port, and reads back", endpoints},
          {"url", "one that is read cannot break a request line, and reads back", url},
          {"request_target", "any text survives encoding, and only text is decoded", request_target},
          {"cidr", "a network holds exactly the addresses that begin with its bits", cidr},
          {"tokens", "exactly the whole ones of each kind are read, and a refusal shows none of it", tokens}};
}

}  // namespace sublet::fuzz
