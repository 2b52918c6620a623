// Reading files with a bound, and replacing them so that a crash leaves the old content or the new.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "common/base/result.h"
#include "common/base/text.h"
#include "common/sys/fd.h"

namespace sublet::sys {

using Path = std::filesystem::path;

struct Account {
  uid_t uid;
  gid_t gid;
};

struct Permissions {
  mode_t mode = 0644;
  std::optional<Account> owner;  // The caller, when absent.
};

inline constexpr size_t kMaxFileBytes = 64U << 20U;

// A missing file is the error "not_found".
Result<std::string> read_file(const Path& path, size_t max_bytes = kMaxFileBytes);
// The names in a directory, sorted. A missing directory is the error "not_found".
Result<Strings> list_directory(const Path& path);
// True for a dangling link too.
bool path_exists(const Path& path);

// Whether the file is there with exactly this content and these permissions.
bool file_matches(const Path& path, std::string_view content, const Permissions& permissions = {});
// Atomic and durable; makes missing parents. Returns whether anything had to change.
Result<bool> write_file(const Path& path, std::string_view content, const Permissions& permissions = {});
// Durable. Returns whether it was there.
Result<bool> remove_file(const Path& path);
// Makes missing parents too. The permissions are set on the directory itself, even if it was there.
Result<> make_directory(const Path& path, const Permissions& permissions = {.mode = 0755});

enum class Contention { wait, refuse };
// An exclusive lock, held until the descriptor closes. Refusing gives the error "locked".
Result<Fd> lock_file(const Path& path, Contention contention);

std::optional<Account> find_account(const std::string& name);

}  // namespace sublet::sys
