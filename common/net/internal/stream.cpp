#include "common/net/internal/stream.h"

#include <sys/socket.h>

#include <boost/asio/post.hpp>

namespace sublet::net {

Stream::Stream(asio::io_context& io, sys::Fd socket, TlsSession tls)
    : connection_(std::move(socket), std::move(tls)), descriptor_(io) {
  ErrorCode ignored;  // The stream then counts as closed.
  std::ignore = descriptor_.assign(connection_.socket(), ignored);
}

void Stream::run(Attempt attempt, Completion completion) {
  if (!descriptor_.is_open()) return complete(std::move(completion), asio::error::operation_aborted);
  const Step step = attempt(connection_);
  if (step.state == Step::done) return complete(std::move(completion), {}, step.bytes);
  if (step.state == Step::closed) return complete(std::move(completion), asio::error::eof);
  if (step.state == Step::failed) return complete(std::move(completion), asio::error::connection_aborted);
  descriptor_.async_wait(step.state == Step::wants_read ? Descriptor::wait_read : Descriptor::wait_write,
                         [this, again = std::move(attempt), then = std::move(completion)](ErrorCode error) mutable {
                           if (error) return then(error, 0);
                           run(std::move(again), std::move(then));
                         });
}

void Stream::linger(Completion completion) {
  if (descriptor_.is_open()) connection_.stop_writing();
  drain(std::move(completion));
}

// The connection owns the socket, so the descriptor only lets go of it.
void Stream::close() {
  if (descriptor_.is_open()) shutdown(descriptor_.release(), SHUT_RDWR);
}

void Stream::read_some(asio::mutable_buffer into, Completion completion) {
  run(
      [this, into](Connection& connection) {
        if (into.size() == 0) return Step{Step::done};
        const Step step = connection.read({static_cast<char*>(into.data()), into.size()});
        if (step.state == Step::done) last_heard_ = SteadyClock::now();
        return step;
      },
      std::move(completion));
}

void Stream::drain(Completion completion) {
  run(&Connection::discard_input, [this, then = std::move(completion)](ErrorCode error, size_t) mutable {
    if (error) return then({}, 0);
    drain(std::move(then));
  });
}

void Stream::complete(Completion completion, ErrorCode error, size_t bytes) {
  asio::post(get_executor(), [then = std::move(completion), error, bytes]() mutable { then(error, bytes); });
}

}  // namespace sublet::net
