// Join tokens and API tokens differ only in their prefix.
#include "common/base/crypto.h"
#include "common/base/text.h"
#include "common/net/api_token.h"
#include "common/net/join_token.h"

namespace sublet::net {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kFingerprintDigits = 64;
constexpr size_t kSecretDigits = 32;

struct Kind {
  std::string_view prefix;
  std::string_view name;
  std::string_view article;
  std::string_view maker;

  size_t length() const { return prefix.size() + kFingerprintDigits + 1 + kSecretDigits; }
};

constexpr Kind kJoin{"sublet1-", "join token", "a", "sublet join-token create"};
constexpr Kind kApi{"sublet-api1-", "API token", "an", "sublet tokens create"};

bool is_hex(std::string_view text) { return text.find_first_not_of("0123456789abcdef") == std::string_view::npos; }

bool is_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.substr(0, 2).contains('\0');
}

std::string make_secret() { return to_hex(random_bytes(kSecretDigits / 2)); }

std::unexpected<Error> bad_token(const Kind& kind, std::string_view fault) {
  return fail("bad_token", "the {} {}; copy all of it from `{}`", kind.name, fault, kind.maker);
}

// The fingerprint and the secret.
Result<Strings> read_parts(std::string_view text, const Kind& kind) {
  if (text.empty()) return bad_token(kind, "is empty");
  if (!text.starts_with(kind.prefix)) return bad_token(kind, fmt::format("does not begin with \"{}\"", kind.prefix));
  if (text.size() != kind.length()) {
    const std::string_view fault = text.size() < kind.length() ? "is cut off" : "is too long";
    return bad_token(kind, fmt::format("{}: it has {} characters, not {}", fault, text.size(), kind.length()));
  }
  Strings parts = split(text.substr(kind.prefix.size()), '-', 2);
  if (parts[0].size() != kFingerprintDigits || !is_hex(parts[0]) || !is_hex(parts[1]))
    return bad_token(kind, "is garbled");
  return parts;
}

template <typename Token>
Result<Token> parse(std::string_view text, const Kind& kind, const Kind& other) {
  if (is_utf16(text)) return fail("bad_token", "the {} is in UTF-16; save it as UTF-8", kind.name);
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  text = trim(text);
  if (text.starts_with(other.prefix)) {
    return fail("bad_token", "that is {} {}, not {} {}; make one with `{}`", other.article, other.name, kind.article,
                kind.name, kind.maker);
  }
  const Strings parts = TRY(read_parts(text, kind));
  return Token{parts[0], parts[1]};
}

std::string format(const Kind& kind, const auto& token) {
  return fmt::format("{}{}-{}", kind.prefix, token.ca_fingerprint, token.secret);
}

}  // namespace

std::string make_join_secret() { return make_secret(); }

std::string format_join_token(const JoinToken& token) { return format(kJoin, token); }

Result<JoinToken> parse_join_token(std::string_view text) { return parse<JoinToken>(text, kJoin, kApi); }

std::string make_api_secret() { return make_secret(); }

std::string format_api_token(const ApiToken& token) { return format(kApi, token); }

Result<ApiToken> parse_api_token(std::string_view text) { return parse<ApiToken>(text, kApi, kJoin); }

}  // namespace sublet::net
