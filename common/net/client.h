// Blocking HTTP calls, for any thread but an event loop's. A response of any status is a success. The errors:
//
//   "unreachable"        no such name or socket, nothing listens, or it was not reached in time; nothing was sent
//   "permission_denied"  the caller may not open the socket
//   "timed_out"          the request may have arrived
//   "wrong_ca"           the server's certificate is not to be trusted; nothing was sent
//   "too_large"          the response
//   "bad_response"       the peer hung up, or does not speak the protocol; the request may have arrived
#pragma once

#include <filesystem>
#include <optional>

#include "common/base/time.h"
#include "common/net/endpoint.h"
#include "common/net/http.h"
#include "common/net/pki.h"

namespace sublet::net {

struct CallLimits {
  Duration deadline = 30s;  // For the whole call, looking up the name included.
  size_t max_response_bytes = 64U << 20U;
  // For the server to show that it is awake, before the request is sent. The kernel accepts connections even for a
  // frozen process, so the proof is the TLS handshake, or on a Unix socket the answer to an empty question.
  std::optional<Duration> connect_deadline;
};

Result<Response> call_unix(const std::filesystem::path& socket, const Request& request, const CallLimits& limits = {});

// To a controller whose CA is known only by its fingerprint. The request is sent once the server has shown that CA, and
// a server certificate from it for kControllerName.
Result<Response> call_pinned(const Endpoint& endpoint, std::string_view ca_fingerprint, const Request& request,
                             const CallLimits& limits = {});

// To a controller with a server certificate from the credentials' CA. It sees the caller in Peer::common_name.
Result<Response> call_tls(const Endpoint& endpoint, const Credentials& credentials, const Request& request,
                          const CallLimits& limits = {});

// With the system's trust store, through no proxy, following no redirect.
Result<Response> get_url(const Url& url, const CallLimits& limits = {});

}  // namespace sublet::net
