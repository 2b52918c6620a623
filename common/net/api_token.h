// The token that lets a caller use the API over TLS: "sublet-api1-FINGERPRINT-SECRET". The fingerprint tells the caller
// which controllers to trust, and only the secret is sent, as the bearer.
#pragma once

#include <string>
#include <string_view>

#include "common/base/result.h"

namespace sublet::net {

struct ApiToken {
  std::string ca_fingerprint;  // From certificate_fingerprint().
  std::string secret;          // From make_api_secret().
};

// 128 random bits, as 32 hex digits.
std::string make_api_secret();

std::string format_api_token(const ApiToken& token);
// Ignores a byte order mark and surrounding whitespace. The error, "bad_token", never quotes the text.
Result<ApiToken> parse_api_token(std::string_view text);

}  // namespace sublet::net
