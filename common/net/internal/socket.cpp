#include "common/net/internal/socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "common/base/text.h"

namespace sublet::net {
namespace {

constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

std::string describe(int number) { return std::generic_category().message(number); }

void set_option(const sys::Fd& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof(value));
}

Result<Addresses> resolve(const Endpoint& endpoint, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int status = getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found);
  if (status != 0) return fail("unreachable", "cannot look up the name: {}", gai_strerror(status));
  Addresses addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    addresses.push_back({.size = entry->ai_addrlen});
    std::memcpy(addresses.back().get(), entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(found);
  std::ranges::stable_partition(addresses, [](const Address& each) { return each.storage.ss_family == AF_INET; });
  return addresses;
}

Result<Address> unix_address(const std::filesystem::path& path) {
  sockaddr_un named{.sun_family = AF_UNIX};
  if (path.empty() || path.native().size() >= sizeof(named.sun_path)) {
    return fail("unreachable", "a socket's path must have 1 to {} bytes", sizeof(named.sun_path) - 1);
  }
  std::ranges::copy(path.native(), named.sun_path);
  Address address{.size = sizeof(named)};
  std::memcpy(address.get(), &named, sizeof(named));
  return address;
}

std::unexpected<Error> cannot_listen(std::string_view place, int number = errno) {
  return fail(number == EADDRINUSE ? "address_in_use" : "cannot_listen", "cannot listen on {}: {}", place,
              describe(number));
}

// Whether the file is a socket that its server has left behind.
bool is_stale_socket(const std::filesystem::path& path, const Address& address) {
  std::error_code ignored;
  if (!std::filesystem::is_socket(std::filesystem::symlink_status(path, ignored))) return false;
  const sys::Fd probe(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  return connect(probe.get(), address.get(), address.size) != 0 && errno == ECONNREFUSED;
}

}  // namespace

Endpoint Address::endpoint() const {
  constexpr std::string_view kMapped = "::ffff:";
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (storage.ss_family != AF_INET && storage.ss_family != AF_INET6) return {};
  getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  std::string text = host.data();
  if (text.starts_with(kMapped) && text.contains('.')) text.erase(0, kMapped.size());
  return {text, parse_number<uint16_t>(port.data()).value_or(0)};
}

bool is_ip_address(const std::string& host) { return resolve({host}, AI_NUMERICHOST).has_value(); }

Address local_address(int socket) {
  Address address;
  getsockname(socket, address.get(), &address.size);
  return address;
}

Address remote_address(int socket) {
  Address address;
  getpeername(socket, address.get(), &address.size);
  return address;
}

void look_up(const Endpoint& endpoint, std::function<void(Result<Addresses>)> done) {
  if (auto numeric = resolve(endpoint, AI_NUMERICHOST)) return done(std::move(numeric));
  std::thread([endpoint, answer = std::move(done)] { answer(resolve(endpoint, 0)); }).detach();
}

Result<sys::Fd> start_connecting(const Address& address) {
  sys::Fd made(socket(address.storage.ss_family, SOCK_STREAM | kSocketFlags, 0));
  if (!made || (connect(made.get(), address.get(), address.size) != 0 && errno != EINPROGRESS)) {
    return fail("unreachable", "{}", describe(errno));
  }
  set_option(made, IPPROTO_TCP, TCP_NODELAY, 1);
  return made;
}

// Blocks while the server's backlog is full, which a Unix socket cannot be polled for.
Result<sys::Fd> connect_unix(const std::filesystem::path& path, Duration timeout) {
  const Address address = TRY(unix_address(path));
  const auto milliseconds = std::max(timeout, 1ms).count();
  const timeval limit{.tv_sec = milliseconds / 1000, .tv_usec = milliseconds % 1000 * 1000};
  sys::Fd made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (made && setsockopt(made.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) == 0 &&
      connect(made.get(), address.get(), address.size) == 0 && fcntl(made.get(), F_SETFL, O_NONBLOCK) == 0) {
    return made;
  }
  const int number = errno;
  if (number == EAGAIN) return fail("unreachable", "it takes no more connections");
  return fail(number == EACCES || number == EPERM ? "permission_denied" : "unreachable", "{}", describe(number));
}

Result<sys::Fd> listen_tcp(const Endpoint& endpoint) {
  const std::string place = to_string(endpoint);
  const auto addresses = resolve(endpoint, AI_NUMERICHOST);
  if (!addresses) return fail("cannot_listen", "cannot listen on {}: the host must be an IP address", place);
  const Address& address = addresses->front();
  sys::Fd made(socket(address.storage.ss_family, SOCK_STREAM | kSocketFlags, 0));
  if (!made && errno == EAFNOSUPPORT && endpoint.host == "::") return listen_tcp({"0.0.0.0", endpoint.port});
  if (!made) return cannot_listen(place);
  set_option(made, SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(made, IPPROTO_TCP, TCP_NODELAY, 1);  // Accepted sockets inherit it.
  if (address.storage.ss_family == AF_INET6) set_option(made, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(made.get(), address.get(), address.size) != 0 || listen(made.get(), SOMAXCONN) != 0) {
    return cannot_listen(place);
  }
  return made;
}

Result<sys::Fd> listen_unix(const std::filesystem::path& path, mode_t mode) {
  const auto address = unix_address(path);
  if (!address) return fail("cannot_listen", "cannot listen on {}: {}", path.native(), address.error().message);
  if (is_stale_socket(path, *address)) unlink(path.c_str());
  sys::Fd made(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  // Nobody can connect before listen(), by when the mode is set.
  if (!made || bind(made.get(), address->get(), address->size) != 0 || chmod(path.c_str(), mode) != 0 ||
      listen(made.get(), SOMAXCONN) != 0) {
    return cannot_listen(path.native());
  }
  return made;
}

sys::Fd accept_connection(int listener) { return sys::Fd(accept4(listener, nullptr, nullptr, kSocketFlags)); }

}  // namespace sublet::net
