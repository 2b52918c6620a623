#include "controller/cli/api.h"

#include "common/base/json.h"
#include "common/base/text.h"

namespace sublet::cli {
namespace {

constexpr std::string_view kRoot = "/api/v1/";

std::unexpected<Error> with_remedy(const Error& error, const net::Request& request) {
  if (error.code == "permission_denied") {
    return fail(error.code, "cannot open the controller's socket {}. Run the command with sudo", error.message);
  }
  if (error.code == "unreachable") {
    return fail(error.code,
                "cannot reach the controller at {}. Run this with sudo on the controller's machine, and check "
                "`systemctl status sublet-controller`",
                error.message);
  }
  return fail(error.code, "no answer from the controller at {}. Check `systemctl status sublet-controller`{}",
              error.message, request.method == "GET" ? "" : ". A change may have been recorded; it is safe to repeat");
}

}  // namespace

net::Request get_request(std::string_view path, Query query) {
  return {.path = std::string(kRoot).append(path), .query = std::move(query)};
}

net::Request post_request(std::string_view path, const Message& body) {
  return {.method = "POST",
          .path = std::string(kRoot).append(path),
          .content_type = std::string(net::kJson),
          .body = to_json(body)};
}

Result<> read_answer(const net::Response& response, Message& answer) {
  if (response.status / 100 == 2) {
    const Result<> read = from_json(response.body, answer, UnknownFields::ignore);
    if (!read) return fail("bad_response", "the controller's answer cannot be read: {}", read.error().message);
    return {};
  }
  v1::ErrorResponse refusal;
  if (!from_json(response.body, refusal, UnknownFields::ignore) || refusal.error().code().empty()) {
    return fail("bad_response",
                "the server answered with status {} and {}. Check that --server names Sublet's controller",
                response.status, quote(response.body));
  }
  return std::unexpected(Error{refusal.error().code(), refusal.error().message()});
}

Result<Api> Api::at(const std::string& server) {
  std::error_code ignored;
  if (server.contains("://") || (!server.contains('/') && !std::filesystem::is_socket(server, ignored))) {
    return fail("usage",
                "--server (or $SUBLET_SERVER) must be the path of the controller's Unix socket, such as {}, not {}",
                kDefaultSocket, quote(server));
  }
  return Api(server);
}

Result<net::Response> Api::send(const net::Request& request, Duration deadline) const {
  Result<net::Response> response = net::call_unix(socket_, request, {.deadline = deadline});
  if (!response) return with_remedy(response.error(), request);
  return response;
}

}  // namespace sublet::cli
