// Calls to the controller's public API, as messages. Errors are the controller's own, or say how to reach it.
#pragma once

#include "common/net/client.h"
#include "sublet/v1/api.pb.h"

namespace sublet::cli {

inline constexpr std::string_view kDefaultSocket = "/run/sublet-controller/api.sock";

using Message = google::protobuf::Message;
using Query = std::map<std::string, std::string>;

// Paths are below /api/v1/.
net::Request get_request(std::string_view path, Query query = {});
net::Request post_request(std::string_view path, const Message& body);

// Fields that a newer controller adds are ignored.
Result<> read_answer(const net::Response& response, Message& answer);

class Api {
 public:
  static Result<Api> at(const std::string& server);

  // Fails only when no response came.
  Result<net::Response> send(const net::Request& request, Duration deadline = 1min) const;

  template <typename Answer>
  Result<Answer> call(const net::Request& request) const {
    const net::Response response = TRY(send(request));
    Answer answer;
    TRY(read_answer(response, answer));
    return answer;
  }

 private:
  explicit Api(std::filesystem::path socket) : socket_(std::move(socket)) {}

  std::filesystem::path socket_;
};

}  // namespace sublet::cli
