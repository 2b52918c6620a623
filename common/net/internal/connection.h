// A socket, with or without TLS, whose calls never wait: each says how far it came, and the caller does the waiting.
// OpenSSL works on the socket itself, so an idle connection holds no buffers.
#pragma once

#include <span>

#include "common/net/http.h"
#include "common/net/internal/openssl.h"
#include "common/sys/fd.h"

namespace sublet::net {

// The most that one TLS record holds.
inline constexpr size_t kRecordBytes = 16U << 10U;

struct Step {
  // After `wants_read` or `wants_write`, make the same call again once the socket is ready.
  enum State { done, wants_read, wants_write, closed, failed } state;
  size_t bytes = 0;
};

class Connection {
 public:
  // Without a session it is plain.
  explicit Connection(sys::Fd socket, TlsSession tls = nullptr);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  int socket() const { return socket_.get(); }
  Peer peer() const;
  // Why the first step that failed or found it closed did so: the cause alone, with one of the codes in client.h.
  const Error& failure() const { return failure_; }

  Step finish_connecting();
  Step handshake();
  Step read(std::span<char> into);
  Step write(std::string_view bytes);

  // A socket that closes with input unread is reset, and the peer may lose the last thing it was told.
  // So call the first, and then the second until it is closed.
  void stop_writing();
  Step discard_input();

 private:
  Step plain_step(ssize_t result, Step::State when_busy);
  Step tls_step(int result);
  Step ended(Step::State state, std::string code, std::string cause);

  sys::Fd socket_;
  TlsSession tls_;
  Error failure_;
};

}  // namespace sublet::net
