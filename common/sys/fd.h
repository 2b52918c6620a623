// An owned file descriptor, and errors from system calls.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "common/base/result.h"

namespace sublet::sys {

class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// "cannot ACTION THING: CAUSE". The code is "not_found" for ENOENT alone.
inline std::unexpected<Error> system_failure(std::string_view action, std::string_view thing, int number = errno) {
  return fail(number == ENOENT ? "not_found" : "system_error", "cannot {} {}: {}", action, thing,
              std::generic_category().message(number));
}

}  // namespace sublet::sys
