#include "controller/store/postgres_url.h"

#include <libpq-fe.h>

#include <array>
#include <memory>

#include "common/base/text.h"

namespace sublet::controller {
namespace {

// The one @ that a URL may have ends the user and the password.
bool has_stray_at_sign(std::string_view address) {
  const size_t last = address.rfind('@');
  return last != std::string_view::npos && address.find_first_of("@/?") != last;
}

// With no @, as in postgresql://user:password/name, libpq takes the password for a port.
bool is_sound(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfoParse(url.c_str(), nullptr),
                                                                             PQconninfoFree);
  if (!options || url.contains('\0')) return false;
  for (const auto* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr || std::string_view(option->keyword) != "port") continue;
    for (const auto& port : split(option->val, ',')) {
      if (!port.empty() && !parse_number<uint16_t>(port)) return false;
    }
  }
  return true;
}

std::string without_password(const std::string& address) {
  const size_t at = address.find('@');
  if (at == std::string::npos) return address;
  return address.substr(0, address.find_first_of(":@")) + address.substr(at);
}

std::string shown_parameters(std::string_view query) {
  constexpr std::array<std::string_view, 6> kShown{"host", "hostaddr", "port", "dbname", "user", "service"};
  Strings parameters = split(query, '&');
  std::erase_if(parameters, [&](const std::string& each) { return !includes(kShown, each.substr(0, each.find('='))); });
  return parameters.empty() ? "" : "?" + join(parameters, "&");
}

}  // namespace

Result<std::string> name_of_postgres(const std::string& url) {
  const size_t start = url.find("//") + 2;
  if (has_stray_at_sign(url.substr(start)) || !is_sound(url)) {
    return fail("invalid_store",
                "the store's URL cannot be read, and is not shown since it may hold a password. Write it as "
                "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? & or % in a value percent-encoded");
  }
  const Strings parts = split(url.substr(start), '?', 2);
  if (parts.empty()) return url;
  return one_line(url.substr(0, start) + without_password(parts[0]) +
                  (parts.size() > 1 ? shown_parameters(parts[1]) : ""));
}

}  // namespace sublet::controller
