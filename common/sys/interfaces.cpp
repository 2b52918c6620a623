#include "common/sys/interfaces.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <array>
#include <memory>

#include "common/sys/files.h"

namespace sublet::sys {
namespace {

std::string default_route_interface() {
  for (const std::string& line : lines(read_file("/proc/net/route").value_or(""))) {
    const Strings fields = words(line);  // Iface Destination Gateway Flags RefCnt Use Metric Mask
    if (fields.size() > 7 && fields[1] == "00000000" && fields[7] == "00000000") return fields[0];
  }
  return "";
}

}  // namespace

std::string short_hostname() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return split(name.data(), '.').front();
}

Strings local_addresses() {
  ifaddrs* list = nullptr;
  if (::getifaddrs(&list) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, ::freeifaddrs);
  const std::string preferred = default_route_interface();
  Strings first;
  Strings rest;
  for (const ifaddrs* each = list; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
    if ((each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING) continue;
    std::array<char, INET_ADDRSTRLEN> text{};
    ::inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr, text.data(), text.size());
    (each->ifa_name == preferred ? first : rest).emplace_back(text.data());
  }
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

std::optional<uint32_t> parse_ipv4(std::string_view text) {
  in_addr address{};
  if (!is_made_of(text, ".") || ::inet_pton(AF_INET, std::string(text).c_str(), &address) != 1) return std::nullopt;
  return ntohl(address.s_addr);
}

bool Cidr::contains(std::string_view address) const {
  const auto parsed = parse_ipv4(address);
  return parsed && (*parsed & mask) == network;
}

Result<Cidr> parse_cidr(std::string_view text) {
  const Strings parts = split(text, '/');
  const auto address = parse_ipv4(parts.front());
  const auto bits = parse_number<uint32_t>(parts.back());
  if (parts.size() != 2 || !address || !bits || *bits > 32) {
    return fail("invalid_cidr", "{} is not an IPv4 network: write it like 10.0.0.0/16", quote(text));
  }
  const uint32_t mask = *bits == 0 ? 0 : ~uint32_t{0} << (32 - *bits);
  return Cidr{*address & mask, mask};
}

}  // namespace sublet::sys
