// A Connection whose waiting is done by the event loop. It is also the stream that Beast's websocket runs over.
#pragma once

#include <array>
#include <boost/asio/buffer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <functional>

#include "common/base/time.h"
#include "common/net/internal/connection.h"

namespace sublet::net {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using Descriptor = asio::posix::basic_stream_descriptor<asio::io_context::executor_type>;

// For the loop's thread. A completion never runs inside the call that starts it, and must keep the stream alive.
class Stream {
 public:
  using executor_type = asio::io_context::executor_type;
  using Completion = std::move_only_function<void(ErrorCode, size_t)>;
  using Attempt = std::move_only_function<Step(Connection&)>;

  Stream(asio::io_context& io, sys::Fd socket, TlsSession tls);
  ~Stream() { close(); }

  executor_type get_executor() { return descriptor_.get_executor(); }
  const Connection& connection() const { return connection_; }
  SteadyClock::time_point last_heard() const { return last_heard_; }

  // Repeats the attempt, each time the socket is ready for it, until it ends.
  void run(Attempt attempt, Completion completion);
  // Sends no more, and waits for the peer to close.
  void linger(Completion completion);
  // All that waits ends with an error.
  void close();

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    read_some(first_with_room(buffers), std::forward<Handler>(handler));
  }

  // Gathers the buffers, so that a frame's header and its payload go out in one record.
  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    run(
        [buffers](Connection& connection) {
          std::array<char, kRecordBytes> record;
          const size_t size = asio::buffer_copy(asio::buffer(record), buffers);
          return size == 0 ? Step{Step::done} : connection.write({record.data(), size});
        },
        std::forward<Handler>(handler));
  }

 private:
  static asio::mutable_buffer first_with_room(const auto& buffers) {
    for (auto each = asio::buffer_sequence_begin(buffers); each != asio::buffer_sequence_end(buffers); ++each) {
      if (const asio::mutable_buffer buffer = *each; buffer.size() > 0) return buffer;
    }
    return {};
  }

  void read_some(asio::mutable_buffer into, Completion completion);
  void drain(Completion completion);
  void complete(Completion completion, ErrorCode error, size_t bytes = 0);

  Connection connection_;
  Descriptor descriptor_;
  SteadyClock::time_point last_heard_ = SteadyClock::now();
};

}  // namespace sublet::net
