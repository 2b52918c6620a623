// Digests and random secrets.
#pragma once

#include <string>
#include <string_view>

namespace sublet {

std::string to_hex(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);
// From the system's secure generator. Aborts if that fails, since no secret is safe to go on with.
std::string random_bytes(size_t count);

}  // namespace sublet
