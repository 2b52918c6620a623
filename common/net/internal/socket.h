// Looking up names, and opening sockets. Each socket is non-blocking, and is closed in a child process.
#pragma once

#include <sys/socket.h>

#include <filesystem>
#include <functional>
#include <vector>

#include "common/base/time.h"
#include "common/net/endpoint.h"
#include "common/sys/fd.h"

namespace sublet::net {

struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  // With an empty host for a Unix socket. IPv4 inside IPv6 is shown as IPv4.
  Endpoint endpoint() const;
};

using Addresses = std::vector<Address>;

bool is_ip_address(const std::string& host);
Address local_address(int socket);
Address remote_address(int socket);

// Gives at least one address, IPv4 first. An IP address is answered at once. A name is answered from a thread of its
// own, since the system's resolver can be neither hurried nor cancelled.
void look_up(const Endpoint& endpoint, std::function<void(Result<Addresses>)> done);

// The messages of these two are the cause alone. The first returns before the connection is made.
Result<sys::Fd> start_connecting(const Address& address);
Result<sys::Fd> connect_unix(const std::filesystem::path& path, Duration timeout);

Result<sys::Fd> listen_tcp(const Endpoint& endpoint);
Result<sys::Fd> listen_unix(const std::filesystem::path& path, mode_t mode);
// None, with errno set, when it fails.
sys::Fd accept_connection(int listener);

}  // namespace sublet::net
