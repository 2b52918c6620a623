// The token that lets a machine join: "sublet1-FINGERPRINT-SECRET", safe in a URL and in a shell.
#pragma once

#include <string>
#include <string_view>

#include "common/base/result.h"

namespace sublet::net {

struct JoinToken {
  std::string ca_fingerprint;  // From certificate_fingerprint().
  std::string secret;          // From make_join_secret().
};

// 128 random bits, as 32 hex digits.
std::string make_join_secret();

std::string format_join_token(const JoinToken& token);
// Ignores a byte order mark and surrounding whitespace. The error, "bad_token", never quotes the text.
Result<JoinToken> parse_join_token(std::string_view text);

}  // namespace sublet::net
