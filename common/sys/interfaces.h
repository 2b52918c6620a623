// This machine's name and IPv4 addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/result.h"
#include "common/base/text.h"

namespace sublet::sys {

// Up to the first dot, so that a machine which briefly goes by its full name stays the same.
std::string short_hostname();

// Those of interfaces that have a link, loopback aside. The one that holds the default route comes first.
Strings local_addresses();

// In host order. Only the canonical dotted form is read.
std::optional<uint32_t> parse_ipv4(std::string_view text);

struct Cidr {
  uint32_t network;
  uint32_t mask;

  bool contains(std::string_view address) const;
};

Result<Cidr> parse_cidr(std::string_view text);

}  // namespace sublet::sys
