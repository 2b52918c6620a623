#include "common/net/http.h"

#include <algorithm>

#include "common/base/json.h"
#include "common/base/text.h"
#include "sublet/v1/api.pb.h"

namespace sublet::net {
namespace {

std::string percent_encode(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char& byte : text) {
    if (is_made_of({&byte, 1}, kept)) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

Result<char> read_escape(std::string_view digits) {
  unsigned char byte = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2) {
    return fail("bad_request", "the URL has a % that two hex digits do not follow");
  }
  return static_cast<char>(byte);
}

Result<std::string> percent_decode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const bool escaped = text.front() == '%';
    decoded += escaped ? TRY(read_escape(text.substr(1, 2))) : text.front();
    text.remove_prefix(escaped ? 3 : 1);
  }
  if (!is_utf8(decoded) || decoded.contains('\0')) return fail("bad_request", "the URL is not valid UTF-8 text");
  return decoded;
}

Result<> decode_parameter(std::string parameter, Request& request) {
  std::ranges::replace(parameter, '+', ' ');
  Strings parts = split(parameter, '=', 2);
  parts.resize(2);
  const std::string name = TRY(percent_decode(parts[0]));
  if (request.query.contains(name)) return fail("bad_request", "the URL gives {} twice", quote(name));
  request.query[name] = TRY(percent_decode(parts[1]));
  return {};
}

}  // namespace

Response error_response(int status, const Error& error) {
  v1::ErrorResponse body;
  body.mutable_error()->set_code(error.code);
  body.mutable_error()->set_message(error.message);
  return {.status = status, .body = to_json(body)};
}

std::string encode_target(const Request& request) {
  Strings parameters;
  for (const auto& [name, value] : request.query) {
    parameters.push_back(percent_encode(name, "-._~") + "=" + percent_encode(value, "-._~"));
  }
  return percent_encode(request.path, "-._~/") + (parameters.empty() ? "" : "?") + join(parameters, "&");
}

Result<Request> decode_target(std::string_view target) {
  if (!target.starts_with('/')) return fail("bad_request", "the URL's path does not begin with /");
  Strings parts = split(target, '?', 2);
  parts.resize(2);
  Request request;
  request.path = TRY(percent_decode(parts[0]));
  for (const std::string& parameter : split(parts[1], '&')) {
    if (!parameter.empty()) TRY(decode_parameter(parameter, request));
  }
  return request;
}

}  // namespace sublet::net
