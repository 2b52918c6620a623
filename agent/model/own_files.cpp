#include "agent/model/own_files.h"

#include <cstdio>

namespace sublet::agent {

bool is_written_by_sublet(const sys::Path& file) {
  return sys::read_file(file).value_or("").starts_with("# Written by Sublet.");
}

Result<> remove_if_ours(const sys::Path& file) {
  if (is_written_by_sublet(file)) TRY(sys::remove_file(file));
  return {};
}

Result<> set_aside(const sys::Path& file) {
  if (!sys::path_exists(file) || is_written_by_sublet(file)) return {};
  std::string aside = file.native() + ".before-sublet";
  for (int count = 2; sys::path_exists(aside); ++count)
    aside = fmt::format("{}.before-sublet.{}", file.native(), count);
  if (std::rename(file.c_str(), aside.c_str()) != 0) return sys::system_failure("set aside", file.native());
  return {};
}

Result<> put_back(const sys::Path& file) {
  const std::string aside = file.native() + ".before-sublet";
  if (sys::path_exists(file) || !sys::path_exists(aside)) return {};
  if (std::rename(aside.c_str(), file.c_str()) != 0) return sys::system_failure("put back", file.native());
  return {};
}

}  // namespace sublet::agent
