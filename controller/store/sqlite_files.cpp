#include "controller/store/sqlite_files.h"

#include <fcntl.h>

#include <array>

#include "common/sys/files.h"
#include "controller/store/sqlite.h"

namespace sublet::controller {
namespace {

constexpr std::array kSuffixesWithData{"", "-wal", "-journal"};

Result<> remove_logs(const std::string& file) {
  for (const char* suffix : {"-wal", "-shm", "-journal"}) TRY(sys::remove_file(file + suffix));
  return {};
}

Result<> sync_directory_of(const sys::Path& file) {
  const sys::Fd directory(::open((file.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory || ::fsync(directory.get()) != 0) return sys::system_failure("sync the directory of", file.string());
  return {};
}

// So that the main file is whole without its log. A damaged database cannot be, and is kept as it is.
void fold_log_in(const sys::Path& file) {
  if (const auto database = open_sqlite_under_lock(file))
    std::ignore = (*database)->run("PRAGMA wal_checkpoint(TRUNCATE)", {});
}

// By links, so that the database never lacks its own name, and a full disk is no obstacle.
Result<std::string> keep_aside(const std::string& file) {
  fold_log_in(file);
  std::string aside = file + ".replaced-1";
  for (int number = 2; sys::path_exists(aside); ++number) aside = fmt::format("{}.replaced-{}", file, number);
  TRY(remove_logs(aside));
  for (const char* suffix : kSuffixesWithData) {
    if (::link((file + suffix).c_str(), (aside + suffix).c_str()) != 0 && errno != ENOENT) {
      return sys::system_failure("keep a copy of", file + suffix);
    }
  }
  TRY(sync_directory_of(file));
  return aside;
}

}  // namespace

Result<> remove_sqlite(const std::filesystem::path& file) {
  TRY(sys::remove_file(file));
  return remove_logs(file);
}

Result<std::string> replace_sqlite(const std::filesystem::path& file, const std::filesystem::path& draft) {
  std::string aside = sys::path_exists(file) ? TRY(keep_aside(file)) : "";
  // SQLite would play the old database's log into the new.
  TRY(remove_logs(file));
  if (::rename(draft.c_str(), file.c_str()) != 0) return sys::system_failure("replace", file.string());
  TRY(sync_directory_of(file));
  return aside;
}

}  // namespace sublet::controller
