#include "common/net/join_token.h"

#include "common/base/crypto.h"
#include "common/base/text.h"

namespace sublet::net {
namespace {

constexpr std::string_view kPrefix = "sublet1-";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kFingerprintDigits = 64;
constexpr size_t kSecretDigits = 32;
constexpr size_t kLength = kPrefix.size() + kFingerprintDigits + 1 + kSecretDigits;

bool is_hex(std::string_view text) { return text.find_first_not_of("0123456789abcdef") == std::string_view::npos; }

std::unexpected<Error> bad_token(std::string_view fault) {
  return fail("bad_token", "the join token {}; copy all of it from `sublet join-token create`", fault);
}

}  // namespace

std::string make_join_secret() { return to_hex(random_bytes(kSecretDigits / 2)); }

std::string format_join_token(const JoinToken& token) {
  return fmt::format("{}{}-{}", kPrefix, token.ca_fingerprint, token.secret);
}

Result<JoinToken> parse_join_token(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text = trim(text);
  if (text.empty()) return bad_token("is empty");
  if (!text.starts_with(kPrefix)) return bad_token(fmt::format("does not begin with \"{}\"", kPrefix));
  if (text.size() != kLength) {
    const std::string_view fault = text.size() < kLength ? "is cut off" : "is too long";
    return bad_token(fmt::format("{}: it has {} characters, not {}", fault, text.size(), kLength));
  }
  const Strings parts = split(text.substr(kPrefix.size()), '-', 2);
  if (parts[0].size() != kFingerprintDigits || !is_hex(parts[0]) || !is_hex(parts[1])) return bad_token("is garbled");
  return JoinToken{parts[0], parts[1]};
}

}  // namespace sublet::net
