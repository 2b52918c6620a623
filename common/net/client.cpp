#include "common/net/client.h"

#include <poll.h>

#include <array>
#include <future>

#include "common/net/internal/connection.h"
#include "common/net/internal/http_wire.h"
#include "common/net/internal/socket.h"
#include "common/net/internal/tls.h"

namespace sublet::net {
namespace {

using Deadline = SteadyClock::time_point;

// One request and its response. Error messages are the cause alone.
class Call {
 public:
  Call(std::string request, const CallLimits& limits)
      : request_(std::move(request)),
        limits_(limits),
        time_to_connect_(std::min(limits.deadline, limits.connect_deadline.value_or(limits.deadline))) {}

  Result<Response> over_unix(const std::filesystem::path& path) {
    if (limits_.connect_deadline) TRY(unsent(check_awake(path)));
    TRY(unsent(open(path)));
    return exchange();
  }

  // Without a context it is plain.
  Result<Response> over_tcp(const Endpoint& endpoint, const TlsContext& tls, const std::string& certified_name) {
    const Addresses addresses = TRY(unsent(find(endpoint)));
    Result<> connected;
    for (int left = static_cast<int>(addresses.size()); const Address& address : addresses) {
      TlsSession session;
      if (tls) session = TRY(client_session(tls, certified_name));
      // An address that never answers gets only its share of the time.
      const Deadline share = SteadyClock::now() + (connect_deadline() - SteadyClock::now()) / left--;
      connected = unsent(connect(address, std::move(session), share));
      if (connected) return exchange();
      if (connected.error().code != "unreachable") break;
    }
    return std::unexpected(connected.error());
  }

 private:
  Deadline deadline() const { return start_ + limits_.deadline; }
  Deadline connect_deadline() const { return start_ + time_to_connect_; }

  // For the steps before the request is sent, after which it is always safe to try elsewhere.
  template <typename T>
  Result<T> unsent(Result<T> step) const {
    if (step) return step;
    if (step.error().code == "timed_out")
      return fail("unreachable", "no answer in {}", format_duration(time_to_connect_));
    if (step.error().code == "bad_response") step.error().code = "unreachable";
    return step;
  }

  Result<> open(const std::filesystem::path& path) {
    sys::Fd socket = TRY(connect_unix(path, time_to_connect_));
    connection_.emplace(std::move(socket));
    return {};
  }

  // A server's I/O thread refuses this by itself, however busy its handler is.
  Result<> check_awake(const std::filesystem::path& path) {
    TRY(open(path));
    TRY(send(format_request({.method = "OPTIONS"}, "localhost", "*"), connect_deadline()));
    TRY(receive(connect_deadline()));
    return {};
  }

  Result<Addresses> find(const Endpoint& endpoint) const {
    const auto promise = std::make_shared<std::promise<Result<Addresses>>>();
    std::future<Result<Addresses>> found = promise->get_future();
    look_up(endpoint, [promise](Result<Addresses> answer) { promise->set_value(std::move(answer)); });
    if (found.wait_until(connect_deadline()) == std::future_status::ready) return found.get();
    return fail("unreachable", "the name was not looked up in {}", format_duration(time_to_connect_));
  }

  Result<> connect(const Address& address, TlsSession tls, Deadline deadline) {
    sys::Fd socket = TRY(start_connecting(address));
    connection_.emplace(std::move(socket), std::move(tls));
    TRY(await([&] { return connection_->finish_connecting(); }, deadline));
    if (TRY(await([&] { return connection_->handshake(); }, deadline)).state == Step::closed) return failure();
    return {};
  }

  Result<Response> exchange() {
    // A server may refuse a request, and say why, before it has taken all of it.
    const Result<> sent = send(request_, deadline());
    if (!sent && sent.error().code == "timed_out") return std::unexpected(sent.error());
    HttpMessage message = TRY(receive(deadline()));
    return Response{message.status, message.headers["content-type"], std::move(message.body)};
  }

  Result<> send(std::string_view bytes, Deadline deadline) {
    while (!bytes.empty()) {
      const Step step = TRY(await([&] { return connection_->write(bytes); }, deadline));
      if (step.state == Step::closed) return failure();
      bytes.remove_prefix(step.bytes);
    }
    return {};
  }

  Result<HttpMessage> receive(Deadline deadline) {
    const auto parser = response_parser(limits_.max_response_bytes);
    std::array<char, kRecordBytes> chunk;
    for (std::string input;;) {
      const Step step = TRY(await([&] { return connection_->read(chunk); }, deadline));
      if (step.state == Step::closed && !parser->finish()) return failure();
      const Result<bool> whole = parser->feed(input.append(chunk.data(), step.bytes));
      if (!whole) return unreadable(whole.error());
      if (*whole) return parser->take();
    }
  }

  // Repeats the attempt until it is done, or the peer has closed.
  Result<Step> await(const std::function<Step()>& attempt, Deadline deadline) {
    while (SteadyClock::now() < deadline) {
      const Step step = attempt();
      if (step.state == Step::failed) return failure();
      if (step.state == Step::done || step.state == Step::closed) return step;
      pollfd ready{.fd = connection_->socket(),
                   .events = step.state == Step::wants_read ? short{POLLIN} : short{POLLOUT}};
      const auto left = std::chrono::ceil<Duration>(deadline - SteadyClock::now());
      poll(&ready, 1, static_cast<int>(std::clamp<Duration>(left, 0ms, 1h).count()));
    }
    return fail("timed_out", "no answer in {}", format_duration(limits_.deadline));
  }

  std::unexpected<Error> failure() const { return std::unexpected(connection_->failure()); }

  static std::unexpected<Error> unreadable(const Error& error) {
    return fail(error.code == "malformed" ? "bad_response" : "too_large", "the response is refused: {}", error.message);
  }

  std::string request_;
  CallLimits limits_;
  Duration time_to_connect_;
  Deadline start_ = SteadyClock::now();
  std::optional<Connection> connection_;
};

Result<Response> naming(std::string_view place, Result<Response> result) {
  if (!result) result.error().message = fmt::format("{}: {}", place, result.error().message);
  return result;
}

Result<Response> call_controller(const Endpoint& endpoint, const TlsContext& tls, const Request& request,
                                 const CallLimits& limits) {
  Call call(format_request(request, kControllerName, encode_target(request)), limits);
  return naming(to_string(endpoint), call.over_tcp(endpoint, tls, std::string(kControllerName)));
}

}  // namespace

Result<Response> call_unix(const std::filesystem::path& socket, const Request& request, const CallLimits& limits) {
  Call call(format_request(request, "localhost", encode_target(request)), limits);
  return naming(socket.native(), call.over_unix(socket));
}

Result<Response> call_pinned(const Endpoint& endpoint, std::string_view ca_fingerprint, const Request& request,
                             const CallLimits& limits) {
  std::string pin(ca_fingerprint);
  const TlsContext tls = TRY(pinned_context(pin));
  return call_controller(endpoint, tls, request, limits);
}

Result<Response> call_tls(const Endpoint& endpoint, const Credentials& credentials, const Request& request,
                          const CallLimits& limits) {
  const TlsContext tls = TRY(agent_context(credentials));
  return call_controller(endpoint, tls, request, limits);
}

Result<Response> get_url(const Url& url, const CallLimits& limits) {
  const std::string place = to_string(url.endpoint);
  const bool has_usual_port = url.endpoint.port == (url.tls ? 443 : 80);
  Call call(format_request({}, has_usual_port ? place.substr(0, place.rfind(':')) : place, url.target), limits);
  TlsContext tls;
  if (url.tls) tls = TRY(system_context());
  return naming(place, call.over_tcp(url.endpoint, tls, url.endpoint.host));
}

}  // namespace sublet::net
