#include "common/net/client_link.h"

#include <algorithm>

#include "common/net/internal/alarm.h"
#include "common/net/internal/search.h"
#include "common/net/internal/socket.h"
#include "common/net/internal/tls.h"

namespace sublet::net {
namespace {

// One connection, from its TLS handshake to its end.
struct Held {
  Endpoint endpoint;
  Endpoint address;
  std::weak_ptr<WatchedSession> session;
  SteadyClock::time_point since = SteadyClock::now();
  std::optional<SteadyClock::time_point> pinged_at;
  bool greeted = false;

  SteadyClock::duration age() const { return SteadyClock::now() - since; }

  SteadyClock::duration silence() const {
    const auto alive = session.lock();
    return alive ? alive->silence() : age();
  }

  bool owes_answer() const { return pinged_at && SteadyClock::now() - *pinged_at <= silence(); }

  void ping() {
    pinged_at = SteadyClock::now();
    if (const auto alive = session.lock()) alive->ping();
  }

  void drop() const {
    if (const auto alive = session.lock()) alive->drop();
  }
};

// Goes round: search, hold the link and watch it, wait. All but send() is for the loop's thread.
class Dialer : public std::enable_shared_from_this<Dialer> {
 public:
  Dialer(LoopCore loop, TlsContext tls, ClientLinkOptions options)
      : loop_(std::move(loop)), tls_(std::move(tls)), options_(std::move(options)), alarm_(loop_->io()) {}

  void search() {
    const auto self = shared_from_this();
    search_ = start_search(loop_,
                           {.endpoints = candidates(),
                            .avoided = held_ ? std::optional(held_->address) : std::nullopt,
                            .make_session = [self] { return client_session(self->tls_, std::string(kControllerName)); },
                            .backoff = options_.backoff,
                            .failover = has_choice() ? std::optional(options_.failover) : std::nullopt,
                            .connect_timeout = options_.connect_timeout,
                            .found = std::bind_front(&Dialer::on_found, self),
                            .failed = std::bind_front(&Dialer::on_failed, self)});
  }

  void send(std::string message) {
    const std::lock_guard lock(link_mutex_);
    if (link_) link_->send(std::move(message));
  }

  void set_endpoints(std::vector<Endpoint> endpoints) {
    if (endpoints.empty() || endpoints == options_.endpoints) return;
    options_.endpoints = std::move(endpoints);
    if (end_search()) search();
  }

  void set_tls(TlsContext tls) { tls_ = std::move(tls); }

  void stop() {
    alarm_.cancel();
    end_search();
    if (held_) held_->drop();
  }

 private:
  bool has_choice() const { return options_.endpoints.size() > 1; }

  // The endpoint of the last link comes first if that link lasted, and last if it did not.
  std::vector<Endpoint> candidates() const {
    std::vector<Endpoint> endpoints = options_.endpoints;
    const auto last = std::ranges::find(endpoints, last_endpoint_);
    if (last != endpoints.end()) std::ranges::rotate(endpoints, held_ || failures_ > 0 ? std::next(last) : last);
    return endpoints;
  }

  // Says whether there was one.
  bool end_search() {
    const auto running = std::exchange(search_, {}).lock();
    if (running) running->drop();
    return running != nullptr;
  }

  void on_failed(const Endpoint& endpoint, const std::string& cause) const {
    if (!held_) report(endpoint, cause);
  }

  void on_found(const Endpoint& endpoint, std::unique_ptr<Stream> stream) {
    search_.reset();
    if (!held_) return hold(endpoint, std::move(stream));
    if (!held_->owes_answer()) return;
    const Endpoint left = release().endpoint;
    hold(endpoint, std::move(stream));
    report(left, fmt::format("it has fallen silent, and {} answers", to_string(endpoint)));
  }

  void hold(const Endpoint& endpoint, std::unique_ptr<Stream> stream) {
    const int socket = stream->connection().socket();
    const WebsocketEvents events = events_from(local_address(socket).endpoint().host);
    last_endpoint_ = endpoint;
    held_ = {.endpoint = endpoint, .address = remote_address(socket).endpoint()};
    held_->session = open_websocket(loop_, std::move(stream), options_.limits, events);
    watch();
  }

  WebsocketEvents events_from(const std::string& own_address) {
    using Handle = const std::shared_ptr<Link>&;
    const auto self = shared_from_this();
    return {.opened = [self, own_address](Handle link) { self->on_opened(link, own_address); },
            .message = [self](Handle, std::string message) { self->on_message(std::move(message)); },
            .closed = [self](Handle, const std::string& reason) { self->give_up(reason); }};
  }

  void on_opened(const std::shared_ptr<Link>& link, const std::string& own_address) {
    set_link(link);
    options_.connected(own_address);
  }

  void on_message(std::string message) {
    held_->greeted = true;
    options_.message(std::move(message));
  }

  void watch() {
    const auto left_to_greet = options_.greeting_timeout - held_->age();
    if (!held_->greeted && left_to_greet <= 0s) {
      return give_up("it sent no greeting in " + format_duration(options_.greeting_timeout));
    }
    const SteadyClock::duration pause = has_choice() ? watch_silence() : options_.failover.ping_after;
    after(held_->greeted ? pause : std::min(pause, left_to_greet), &Dialer::watch);
  }

  // Gives the time until the next look.
  SteadyClock::duration watch_silence() {
    const Failover& failover = options_.failover;
    if (held_->owes_answer()) {
      if (search_.expired()) search();
      return failover.answer_within;
    }
    end_search();
    if (held_->silence() < failover.ping_after) return failover.ping_after - held_->silence();
    held_->ping();
    return failover.answer_within;
  }

  void give_up(const std::string& cause) {
    const Held lost = release();
    const bool lasted = lost.greeted && lost.age() >= options_.backoff.stable_after;
    failures_ = lasted ? 0 : failures_ + 1;
    after(retry_delay(options_.backoff, lasted ? 0 : failures_ - 1), &Dialer::search);
    report(lost.endpoint, cause);
  }

  Held release() {
    end_search();
    set_link(nullptr);
    held_->drop();
    return *std::exchange(held_, std::nullopt);
  }

  void report(const Endpoint& endpoint, const std::string& cause) const {
    options_.disconnected(fmt::format("{}: {}", to_string(endpoint), cause));
  }

  void set_link(std::shared_ptr<Link> link) {
    const std::lock_guard lock(link_mutex_);
    link_ = std::move(link);
  }

  void after(SteadyClock::duration delay, void (Dialer::*next)()) {
    alarm_.set(delay, std::bind_front(next, shared_from_this()));
  }

  LoopCore loop_;
  TlsContext tls_;
  ClientLinkOptions options_;
  Alarm alarm_;
  std::weak_ptr<Session> search_;
  std::optional<Held> held_;
  Endpoint last_endpoint_;
  unsigned failures_ = 0;  // Links in a row that did not last.
  std::mutex link_mutex_;
  std::shared_ptr<Link> link_;
};

class RunningClientLink final : public ClientLink {
 public:
  RunningClientLink(const LoopCore& loop, TlsContext tls, ClientLinkOptions options)
      : loop_(loop), dialer_(std::make_shared<Dialer>(loop, std::move(tls), std::move(options))) {
    loop_->post([dialer = dialer_] { dialer->search(); });
  }

  ~RunningClientLink() override {
    loop_->run_and_wait([this] { std::exchange(dialer_, nullptr)->stop(); });
  }

  void send(std::string message) override { dialer_->send(std::move(message)); }

  void set_endpoints(std::vector<Endpoint> endpoints) override {
    loop_->post([dialer = dialer_, endpoints = std::move(endpoints)] { dialer->set_endpoints(endpoints); });
  }

  Result<> set_credentials(const Credentials& credentials) override {
    const auto tls = std::make_shared<TlsContext>(TRY(agent_context(credentials)));
    loop_->post([dialer = dialer_, tls] { dialer->set_tls(std::move(*tls)); });
    return {};
  }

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
