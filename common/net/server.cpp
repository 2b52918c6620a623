#include "common/net/server.h"

#include <poll.h>

#include <algorithm>
#include <unordered_map>

#include "common/base/log.h"
#include "common/net/internal/http_session.h"
#include "common/net/internal/socket.h"
#include "common/net/internal/tls.h"

namespace sublet::net {
namespace {

constexpr Duration kAcceptPause = 100ms;
constexpr auto kNotIdle = SteadyClock::time_point::max();

// Accepts connections and keeps count of them. For the loop's thread.
class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(sys::Fd socket, TlsContext tls, Service service)
      : socket_(std::move(socket)),
        tls_(std::move(tls)),
        service_(std::make_shared<Service>(std::move(service))),
        descriptor_(service_->loop->io(), socket_.get()),
        pause_(descriptor_.get_executor()),
        crowd_(descriptor_.get_executor()) {}

  void accept() {
    while (socket_ && !waiting_ && make_room()) {
      sys::Fd accepted = accept_connection(socket_.get());
      if (accepted) {
        serve(std::move(accepted));
      } else if (errno == EAGAIN) {
        descriptor_.async_wait(Descriptor::wait_read, resume());
      } else if (errno != ECONNABORTED && errno != EINTR) {
        pause(errno);
      }
    }
  }

  void stop() {
    descriptor_.release();
    socket_ = sys::Fd();
    pause_.cancel();
    crowd_.cancel();
    for (const auto& [id, weak] : std::exchange(sessions_, {})) {
      if (const auto session = weak.lock()) session->drop();
    }
  }

 private:
  // Counting by address would punish a fleet behind one NAT, so it is idleness that costs a connection its place.
  bool make_room() {
    if (anonymous_.size() < service_->options.max_anonymous_connections) return true;
    if (someone_waits() && drop_idlest()) return true;
    crowd_.expires_after(kAcceptPause);
    crowd_.async_wait([self = shared_from_this()](ErrorCode error) {
      if (!error) self->accept();
    });
    return false;
  }

  bool someone_waits() const {
    pollfd ready{.fd = socket_.get(), .events = POLLIN};
    return poll(&ready, 1, 0) > 0;
  }

  bool drop_idlest() {
    const auto idlest = std::ranges::min_element(anonymous_, {}, [](const auto& entry) { return entry.second; });
    if (idlest == anonymous_.end() || idlest->second > SteadyClock::now() - service_->options.crowded_timeout)
      return false;
    if (const auto session = sessions_.extract(idlest->first).mapped().lock()) session->drop();
    anonymous_.erase(idlest);
    return true;
  }

  void note_idle_since(uint64_t id, SteadyClock::time_point since) {
    if (const auto found = anonymous_.find(id); found != anonymous_.end()) found->second = since;
  }

  std::function<void(ErrorCode)> resume() {
    waiting_ = true;
    return [self = shared_from_this()](ErrorCode) {
      self->waiting_ = false;
      self->accept();
    };
  }

  // Out of descriptors or memory, most likely. The connection stays in the backlog, so trying at once would spin.
  void pause(int number) {
    if (!std::exchange(starved_, true)) {
      log::warning("cannot accept connections for now: {}", std::generic_category().message(number));
    }
    pause_.expires_after(kAcceptPause);
    pause_.async_wait(resume());
  }

  void serve(sys::Fd accepted) {
    starved_ = false;
    Result<TlsSession> tls = tls_ ? server_session(tls_) : TlsSession();
    if (!tls) return log::warning("{}", tls.error().message);
    auto stream = std::make_unique<Stream>(service_->loop->io(), std::move(accepted), std::move(*tls));
    const uint64_t id = next_id_++;
    anonymous_[id] = SteadyClock::now();
    sessions_[id] = serve_http(service_, std::move(stream), events_of(id));
  }

  SessionEvents events_of(uint64_t id) {
    const auto self = shared_from_this();
    return {.identified = [self, id] { self->free_slot(id); },
            .working = [self, id] { self->note_idle_since(id, kNotIdle); },
            .idle = [self, id] { self->note_idle_since(id, SteadyClock::now()); },
            .upgraded = [self, id](std::weak_ptr<Session> link) { self->sessions_[id] = std::move(link); },
            .ended =
                [self, id] {
                  self->sessions_.erase(id);
                  self->free_slot(id);
                }};
  }

  void free_slot(uint64_t id) {
    anonymous_.erase(id);
    accept();
  }

  sys::Fd socket_;
  TlsContext tls_;
  std::shared_ptr<const Service> service_;
  Descriptor descriptor_;
  Timer pause_;
  Timer crowd_;
  std::unordered_map<uint64_t, std::weak_ptr<Session>> sessions_;
  std::unordered_map<uint64_t, SteadyClock::time_point> anonymous_;  // Since when each has been idle.
  uint64_t next_id_ = 0;
  bool waiting_ = false;
  bool starved_ = false;
};

class RunningServer final : public Server {
 public:
  RunningServer(sys::Fd socket, TlsContext tls, Service service, std::filesystem::path socket_file = {})
      : loop_(service.loop),
        port_(local_address(socket.get()).endpoint().port),
        socket_file_(std::move(socket_file)),
        listener_(std::make_shared<Listener>(std::move(socket), std::move(tls), std::move(service))) {
    loop_->post([listener = listener_] { listener->accept(); });
  }

  // The file goes first: once nothing listens, it may be a successor's.
  ~RunningServer() override {
    if (!socket_file_.empty()) unlink(socket_file_.c_str());
    loop_->run_and_wait([this] { std::exchange(listener_, nullptr)->stop(); });
  }

  uint16_t port() const override { return port_; }

 private:
  LoopCore loop_;
  uint16_t port_;
  std::filesystem::path socket_file_;
  std::shared_ptr<Listener> listener_;
};

Result<std::unique_ptr<Server>> start_tls(const Endpoint& endpoint, const Credentials& credentials, Service service) {
  TlsContext tls = TRY(controller_context(credentials));
  sys::Fd listening = TRY(listen_tcp(endpoint));
  return std::make_unique<RunningServer>(std::move(listening), std::move(tls), std::move(service));
}

}  // namespace

Result<std::unique_ptr<Server>> serve_unix(EventLoop& loop, const std::filesystem::path& socket, mode_t mode,
                                           ServerOptions options) {
  sys::Fd listening = TRY(listen_unix(socket, mode));
  return std::make_unique<RunningServer>(std::move(listening), nullptr, Service{loop.core(), std::move(options)},
                                         socket);
}

Result<std::unique_ptr<Server>> serve_tcp(EventLoop& loop, const Endpoint& endpoint, ServerOptions options) {
  sys::Fd listening = TRY(listen_tcp(endpoint));
  return std::make_unique<RunningServer>(std::move(listening), nullptr, Service{loop.core(), std::move(options)});
}

Result<std::unique_ptr<Server>> serve_tls(EventLoop& loop, const Endpoint& endpoint, const Credentials& credentials,
                                          ServerOptions options, LinkHandlers links) {
  return start_tls(endpoint, credentials, {loop.core(), std::move(options), std::move(links)});
}

Result<std::unique_ptr<Server>> serve_tls(EventLoop& loop, const Endpoint& endpoint, const Credentials& credentials,
                                          ServerOptions options) {
  return start_tls(endpoint, credentials, {loop.core(), std::move(options)});
}

}  // namespace sublet::net
