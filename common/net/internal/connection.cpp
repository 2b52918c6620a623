#include "common/net/internal/connection.h"

#include <openssl/err.h>
#include <poll.h>

#include <array>

#include "common/net/internal/socket.h"

namespace sublet::net {
namespace {

constexpr const char* kHungUp = "the peer closed the connection";

bool is_busy(int number) { return number == EAGAIN || number == EINTR; }

int send_quietly(BIO* bio, const char* bytes, int size) {
  const ssize_t sent = send(static_cast<const sys::Fd*>(BIO_get_data(bio))->get(), bytes, size, MSG_NOSIGNAL);
  BIO_clear_retry_flags(bio);
  if (sent < 0 && is_busy(errno)) BIO_set_retry_write(bio);
  return static_cast<int>(sent);
}

// OpenSSL's own writer raises SIGPIPE when the peer has gone.
BIO* quiet_writer(sys::Fd& socket) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket without SIGPIPE");
    BIO_meth_set_write(made, send_quietly);
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  BIO* writer = BIO_new(method);
  if (writer == nullptr) throw std::bad_alloc();
  BIO_set_data(writer, &socket);
  BIO_set_init(writer, 1);
  return writer;
}

// OpenSSL explains a failure through these, so nothing older may be left in them.
void forget_errors() {
  ERR_clear_error();
  errno = 0;
}

std::string verified_name(const SSL* tls) {
  const X509* certificate = SSL_get0_peer_certificate(tls);
  if (certificate == nullptr || SSL_get_verify_result(tls) != X509_V_OK) return {};
  return common_name_of(certificate);
}

std::string describe_distrust(long verdict) {
  const bool is_about_time = verdict == X509_V_ERR_CERT_NOT_YET_VALID || verdict == X509_V_ERR_CERT_HAS_EXPIRED;
  return fmt::format("its certificate is not trusted ({}{})", X509_verify_cert_error_string(verdict),
                     is_about_time ? "; check both machines' clocks" : "");
}

}  // namespace

Connection::Connection(sys::Fd socket, TlsSession tls) : socket_(std::move(socket)), tls_(std::move(tls)) {
  if (tls_) SSL_set_bio(tls_.get(), BIO_new_socket(socket_.get(), BIO_NOCLOSE), quiet_writer(socket_));
}

Peer Connection::peer() const {
  const Address address = remote_address(socket());
  Peer peer{.address = address.endpoint().host, .common_name = tls_ ? verified_name(tls_.get()) : ""};
  ucred caller{};
  socklen_t size = sizeof(caller);
  if (address.storage.ss_family == AF_UNIX && getsockopt(socket(), SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0) {
    peer.uid = caller.uid;
  }
  return peer;
}

Step Connection::finish_connecting() {
  pollfd ready{.fd = socket(), .events = POLLOUT};
  if (poll(&ready, 1, 0) <= 0) return {Step::wants_write};
  int number = 0;
  socklen_t size = sizeof(number);
  if (getsockopt(socket(), SOL_SOCKET, SO_ERROR, &number, &size) != 0) number = errno;
  if (number != 0) return ended(Step::failed, "unreachable", std::generic_category().message(number));
  return {Step::done};
}

Step Connection::handshake() {
  if (!tls_) return {Step::done};
  forget_errors();
  return tls_step(SSL_do_handshake(tls_.get()));
}

Step Connection::read(std::span<char> into) {
  if (!tls_) return plain_step(recv(socket(), into.data(), into.size(), 0), Step::wants_read);
  forget_errors();
  return tls_step(SSL_read(tls_.get(), into.data(), static_cast<int>(std::min(into.size(), kRecordBytes))));
}

Step Connection::write(std::string_view bytes) {
  if (!tls_) return plain_step(send(socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL), Step::wants_write);
  forget_errors();
  return tls_step(SSL_write(tls_.get(), bytes.data(), static_cast<int>(std::min(bytes.size(), kRecordBytes))));
}

void Connection::stop_writing() {
  if (tls_ && failure_.code.empty()) SSL_shutdown(tls_.get());
  ERR_clear_error();
  shutdown(socket(), SHUT_WR);
}

Step Connection::discard_input() {
  std::array<char, 4 * kRecordBytes> unread;
  return plain_step(recv(socket(), unread.data(), unread.size(), 0), Step::wants_read);
}

Step Connection::plain_step(ssize_t result, Step::State when_busy) {
  if (result > 0) return {Step::done, static_cast<size_t>(result)};
  if (result == 0) return ended(Step::closed, "bad_response", kHungUp);
  if (is_busy(errno)) return {when_busy};
  return ended(Step::failed, "bad_response", std::generic_category().message(errno));
}

Step Connection::tls_step(int result) {
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_NONE: return {Step::done, static_cast<size_t>(result)};
    case SSL_ERROR_WANT_READ: return {Step::wants_read};
    case SSL_ERROR_WANT_WRITE: return {Step::wants_write};
    case SSL_ERROR_ZERO_RETURN: return ended(Step::closed, "bad_response", kHungUp);
    case SSL_ERROR_SYSCALL:
      return ended(Step::failed, "bad_response", errno == 0 ? kHungUp : std::generic_category().message(errno));
    default: break;
  }
  const std::string reason = openssl_reason();
  const long verdict = SSL_get_verify_result(tls_.get());
  if (verdict != X509_V_OK) return ended(Step::failed, "wrong_ca", describe_distrust(verdict));
  return ended(Step::failed, "bad_response", "TLS failed: " + reason);
}

Step Connection::ended(Step::State state, std::string code, std::string cause) {
  if (failure_.code.empty()) failure_ = {std::move(code), std::move(cause)};
  return {state};
}

}  // namespace sublet::net
