#include "common/net/client_link.h"

#include <random>

#include "common/net/internal/socket.h"
#include "common/net/internal/tls.h"
#include "common/net/internal/websocket.h"

namespace sublet::net {
namespace {

double random_fraction() {
  thread_local std::minstd_rand generator(std::random_device{}());
  return std::uniform_real_distribution<>()(generator);
}

// Goes round: look up the name, connect, shake hands, hold the link, wait. All but send() is for the loop's thread.
class Dialer : public std::enable_shared_from_this<Dialer> {
 public:
  Dialer(LoopCore loop, TlsContext tls, ClientLinkOptions options)
      : loop_(std::move(loop)), tls_(std::move(tls)), options_(std::move(options)), timer_(loop_->io()) {}

  // The resolver's thread holds the dialer weakly, since it may outlive the loop.
  void start() {
    look_up(endpoint(), [loop = loop_, weak = weak_from_this()](Result<Addresses> answer) {
      loop->post([weak, found = std::move(answer)] {
        if (const auto self = weak.lock(); self && !self->stopped_) self->on_addresses(found);
      });
    });
  }

  void send(std::string message) {
    const std::lock_guard lock(link_mutex_);
    if (link_) link_->send(std::move(message));
  }

  void stop() {
    stopped_ = true;
    timer_.cancel();
    if (stream_) stream_->close();
    if (const auto session = session_.lock()) session->drop();
  }

 private:
  const Endpoint& endpoint() const { return options_.endpoints[turn_ % options_.endpoints.size()]; }

  void on_addresses(const Result<Addresses>& found) {
    if (!found) return retry(found.error().message);
    untried_.assign(found->rbegin(), found->rend());
    dial();
  }

  void dial() {
    Result<sys::Fd> socket = start_connecting(untried_.back());
    untried_.pop_back();
    if (!socket) return on_failure(socket.error().message);
    Result<TlsSession> tls = client_session(tls_, std::string(kControllerName));
    if (!tls) return on_failure(tls.error().message);
    stream_ = std::make_unique<Stream>(loop_->io(), std::move(*socket), std::move(*tls));
    after(options_.connect_timeout, &Dialer::on_timeout);
    stream_->run(&Connection::finish_connecting, then(&Dialer::shake_hands));
  }

  void shake_hands() { stream_->run(&Connection::handshake, then(&Dialer::open)); }

  void on_timeout() {
    if (stream_) stream_->close();
  }

  void open() {
    using Handle = const std::shared_ptr<Link>&;
    const auto self = shared_from_this();
    const std::string address = local_address(stream_->connection().socket()).endpoint().host;
    session_ =
        open_websocket(loop_, std::move(stream_), options_.limits,
                       {.opened = [self, address](Handle link) { self->on_opened(link, address); },
                        .message = [self](Handle, std::string message) { self->options_.message(std::move(message)); },
                        .closed = [self](Handle, const std::string& reason) { self->retry(reason); }});
  }

  void on_opened(const std::shared_ptr<Link>& link, const std::string& address) {
    set_link(link);
    opened_at_ = SteadyClock::now();
    options_.connected(address);
  }

  void on_failure(const std::string& cause) { untried_.empty() ? retry(cause) : dial(); }

  // After a link that lasted, the same endpoint gets the next try.
  void retry(const std::string& cause) {
    const std::string reason = fmt::format("{}: {}", to_string(endpoint()), cause);
    const auto opened_at = std::exchange(opened_at_, std::nullopt);
    if (opened_at && SteadyClock::now() - *opened_at >= options_.backoff.stable_after) {
      failures_ = 0;
    } else {
      ++turn_;
    }
    set_link(nullptr);
    after(retry_delay(options_.backoff, failures_++, random_fraction()), &Dialer::start);
    options_.disconnected(reason);
  }

  void set_link(std::shared_ptr<Link> link) {
    const std::lock_guard lock(link_mutex_);
    link_ = std::move(link);
  }

  // Takes the place of what was waiting, even if that is already due.
  void after(Duration delay, void (Dialer::*next)()) {
    timer_.expires_after(delay);
    timer_.async_wait([self = shared_from_this(), next, wait = ++waits_](ErrorCode) {
      if (!self->stopped_ && wait == self->waits_) (*self.*next)();
    });
  }

  Stream::Completion then(void (Dialer::*next)()) {
    return [self = shared_from_this(), next](ErrorCode error, size_t) {
      if (self->stopped_) return;
      if (!error) return (*self.*next)();
      const std::string cause = std::exchange(self->stream_, nullptr)->connection().failure().message;
      self->on_failure(cause.empty() ? "no answer in " + format_duration(self->options_.connect_timeout) : cause);
    };
  }

  LoopCore loop_;
  TlsContext tls_;
  ClientLinkOptions options_;
  Timer timer_;
  size_t waits_ = 0;
  size_t turn_ = 0;
  unsigned failures_ = 0;
  Addresses untried_;
  std::unique_ptr<Stream> stream_;  // Until it becomes the session's.
  std::weak_ptr<Session> session_;
  std::optional<SteadyClock::time_point> opened_at_;
  bool stopped_ = false;
  std::mutex link_mutex_;
  std::shared_ptr<Link> link_;
};

class RunningClientLink final : public ClientLink {
 public:
  RunningClientLink(const LoopCore& loop, TlsContext tls, ClientLinkOptions options)
      : loop_(loop), dialer_(std::make_shared<Dialer>(loop, std::move(tls), std::move(options))) {
    loop_->post([dialer = dialer_] { dialer->start(); });
  }

  ~RunningClientLink() override {
    loop_->run_and_wait([this] { std::exchange(dialer_, nullptr)->stop(); });
  }

  void send(std::string message) override { dialer_->send(std::move(message)); }

 private:
  LoopCore loop_;
  std::shared_ptr<Dialer> dialer_;
};

}  // namespace

Result<std::unique_ptr<ClientLink>> connect_link(EventLoop& loop, ClientLinkOptions options) {
  if (options.endpoints.empty()) return fail("bad_address", "no controller's address is given");
  TlsContext tls = TRY(agent_context(options.credentials));
  return std::make_unique<RunningClientLink>(loop.core(), std::move(tls), std::move(options));
}

}  // namespace sublet::net
