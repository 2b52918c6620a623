// What the network tests share: a CA with its certificates, a mailbox between threads, and a peer that speaks bytes.
#pragma once

#include <poll.h>

#include <array>
#include <condition_variable>
#include <deque>

#include "common/net/internal/connection.h"
#include "common/net/internal/socket.h"
#include "common/net/internal/tls.h"
#include "common/net/server.h"
#include "test/support/results.h"

namespace sublet::net {

using Catch::Contains;
using test::must;
using test::refusal;

inline constexpr Duration kPatience = 30s;

inline Endpoint loopback(uint16_t port = 0) { return {"127.0.0.1", port}; }

struct Authority {
  Identity ca = must(make_ca());
  std::string fingerprint = must(certificate_fingerprint(ca.certificate_pem));
  Credentials server{must(make_server_identity(ca)), ca.certificate_pem};

  Credentials agent(std::string_view name = "m-1") const {
    const std::string key = must(make_key());
    return {{key, must(sign_client_certificate(ca, must(make_certificate_request(key)), name))}, ca.certificate_pem};
  }
};

template <typename T>
class Mailbox {
 public:
  void put(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    arrived_.notify_all();
  }

  T take() {
    std::unique_lock lock(mutex_);
    REQUIRE(arrived_.wait_for(lock, kPatience, [&] { return !items_.empty(); }));
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  bool stays_empty(Duration time = 0ms) {
    std::unique_lock lock(mutex_);
    return !arrived_.wait_for(lock, time, [&] { return !items_.empty(); });
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<T> items_;
};

class RawPeer {
 public:
  explicit RawPeer(uint16_t port, const std::optional<Credentials>& credentials = {}) {
    TlsSession tls;
    if (credentials) tls = must(client_session(must(agent_context(*credentials)), std::string(kControllerName)));
    Address address;
    look_up(loopback(port), [&](const Result<Addresses>& found) { address = found->front(); });
    connection_.emplace(must(start_connecting(address)), std::move(tls));
    REQUIRE(await([&] { return connection_->finish_connecting(); }).state == Step::done);
    REQUIRE(await([&] { return connection_->handshake(); }).state == Step::done);
  }

  void send(std::string_view bytes) {
    while (!bytes.empty()) {
      const Step step = await([&] { return connection_->write(bytes); });
      REQUIRE(step.state == Step::done);
      bytes.remove_prefix(step.bytes);
    }
  }

  // Until the text has come, or with none until the server closes.
  std::string receive(std::string_view wanted = {}) {
    std::string received;
    std::array<char, kRecordBytes> chunk{};
    while (wanted.empty() || !received.contains(wanted)) {
      const Step step = await([&] { return connection_->read(chunk); });
      if (step.state != Step::done) break;
      received.append(chunk.data(), step.bytes);
    }
    return received;
  }

 private:
  Step await(const std::function<Step()>& attempt) {
    for (;;) {
      const Step step = attempt();
      if (step.state != Step::wants_read && step.state != Step::wants_write) return step;
      pollfd ready{connection_->socket(), step.state == Step::wants_read ? short{POLLIN} : short{POLLOUT}, 0};
      if (poll(&ready, 1, kPatience.count()) != 1) FAIL("the server neither answered nor closed");
    }
  }

  std::optional<Connection> connection_;
};

}  // namespace sublet::net
