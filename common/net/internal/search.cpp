#include "common/net/internal/search.h"

#include <algorithm>
#include <list>

#include "common/net/internal/alarm.h"
#include "common/net/internal/socket.h"

namespace sublet::net {
namespace {

// The tries at one endpoint.
struct Target {
  Target(asio::io_context& io, Endpoint where) : endpoint(std::move(where)), alarm(io) {}

  Endpoint endpoint;
  Alarm alarm;
  unsigned failures = 0;
  Addresses untried;
  std::optional<Endpoint> dialled;  // The address that `stream` goes to.
  std::unique_ptr<Stream> stream;
};

// Each target goes round: look up the name, connect, shake hands, wait.
class Search final : public Session, public std::enable_shared_from_this<Search> {
 public:
  Search(LoopCore loop, SearchOrder order) : loop_(std::move(loop)), order_(std::move(order)) {}

  void start() {
    for (Duration delay = 0ms; const Endpoint& endpoint : order_.endpoints) {
      after(delay, targets_.emplace_back(loop_->io(), endpoint), &Search::find);
      if (order_.failover) delay += order_.failover->stagger;
    }
  }

  void drop() override {
    ended_ = true;
    for (Target& target : targets_) {
      target.alarm.cancel();
      hang_up(target);
    }
  }

 private:
  using Next = void (Search::*)(Target&);

  // The resolver's thread holds the search weakly, since it may outlive the loop. The alarm keeps it alive meanwhile.
  void find(Target& target) {
    keep_alive(target);
    look_up(target.endpoint, [loop = loop_, weak = weak_from_this(), &target](Result<Addresses> answer) {
      loop->post([weak, &target, found = std::move(answer)] {
        if (const auto self = weak.lock(); self && !self->ended_) self->on_addresses(target, found);
      });
    });
  }

  void keep_alive(Target& target) { after(1h, target, &Search::keep_alive); }

  void on_addresses(Target& target, const Result<Addresses>& found) {
    target.untried.clear();
    if (!found) return on_failure(target, found.error());
    target.untried.assign(found->rbegin(), found->rend());
    std::erase_if(target.untried, [this](const Address& address) { return is_taken(address.endpoint()); });
    if (target.untried.empty()) return after(next_pause(target, true), target, &Search::find);
    dial(target);
  }

  // Two names for one controller must not cost it two handshakes.
  bool is_taken(const Endpoint& address) const {
    return order_.avoided == address ||
           std::ranges::any_of(targets_, [&](const Target& target) { return target.dialled == address; });
  }

  void dial(Target& target) {
    const Address address = target.untried.back();
    target.untried.pop_back();
    Result<sys::Fd> socket = start_connecting(address);
    if (!socket) return on_failure(target, socket.error());
    Result<TlsSession> tls = order_.make_session();
    if (!tls) return on_failure(target, tls.error());
    target.dialled = address.endpoint();
    target.stream = std::make_unique<Stream>(loop_->io(), std::move(*socket), std::move(*tls));
    after(order_.connect_timeout, target, &Search::hang_up);
    target.stream->run(&Connection::finish_connecting, then(target, &Search::shake_hands));
  }

  void shake_hands(Target& target) { target.stream->run(&Connection::handshake, then(target, &Search::succeed)); }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is a Next.
  void hang_up(Target& target) {
    if (target.stream) target.stream->close();
  }

  void succeed(Target& target) {
    std::unique_ptr<Stream> stream = std::move(target.stream);
    drop();
    order_.found(target.endpoint, std::move(stream));
  }

  void on_failure(Target& target, const Error& error) {
    target.dialled.reset();
    if (!target.untried.empty()) return dial(target);
    after(next_pause(target, error.code == "unreachable"), target, &Search::find);
    order_.failed(target.endpoint, error.message);
  }

  // A try that cost no server any work may be repeated sooner.
  Duration next_pause(Target& target, bool was_free) const {
    Backoff backoff = order_.backoff;
    if (was_free && order_.failover && SteadyClock::now() - start_ < order_.failover->hurry_for) {
      backoff.longest = std::min(backoff.longest, order_.failover->retry_within);
    }
    return retry_delay(backoff, target.failures++);
  }

  void after(Duration delay, Target& target, Next next) {
    target.alarm.set(delay, [self = shared_from_this(), &target, next] { (*self.*next)(target); });
  }

  Stream::Completion then(Target& target, Next next) {
    return [self = shared_from_this(), &target, next](ErrorCode error, size_t) {
      if (self->ended_) return;
      if (!error) return (*self.*next)(target);
      Error cause = std::exchange(target.stream, nullptr)->connection().failure();
      if (cause.code.empty()) cause = {"timed_out", "no answer in " + format_duration(self->order_.connect_timeout)};
      self->on_failure(target, cause);
    };
  }

  LoopCore loop_;
  SearchOrder order_;
  std::list<Target> targets_;
  SteadyClock::time_point start_ = SteadyClock::now();
  bool ended_ = false;
};

}  // namespace

std::weak_ptr<Session> start_search(const LoopCore& loop, SearchOrder order) {
  const auto search = std::make_shared<Search>(loop, std::move(order));
  search->start();
  return search;
}

}  // namespace sublet::net
