#include "controller/main/restore.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/sys/files.h"
#include "controller/store/backup.h"
#include "controller/store/location.h"

namespace sublet::controller {
namespace {

constexpr const char* kUnitUser = "sublet";

// libpq looks in HOME for a password file and certificates. No other thread runs yet.
Result<> become(uid_t uid, gid_t fallback_group) {
  const passwd* user = ::getpwuid(uid);
  const gid_t group = user ? user->pw_gid : fallback_group;
  if (user) ::setenv("HOME", user->pw_dir, 1);
  const bool has_groups = (user ? ::initgroups(user->pw_name, group) : ::setgroups(0, nullptr)) == 0;
  if (has_groups && ::setgid(group) == 0 && ::setuid(uid) == 0) return {};
  return sys::system_failure("become the user", std::to_string(uid));
}

Result<> become_owner_of(const sys::Path& directory) {
  if (directory == kDefaultStateDir && !sys::path_exists(directory)) {
    TRY(sys::make_directory(directory, {.mode = 0700, .owner = sys::find_account(kUnitUser)}));
  }
  struct stat status{};
  if (::stat(directory.empty() ? "." : directory.c_str(), &status) != 0 || status.st_uid == 0) return {};
  return become(status.st_uid, status.st_gid);
}

std::string describe(const BackupSummary& restored, const std::string& store, bool shared) {
  std::string text = fmt::format("Restored the backup of {} into {}: {}, {}, and version {} of the settings.\n",
                                 format_time(restored.taken_at), store, count_of(restored.machines, "machine"),
                                 count_of(restored.loans, "loan"), restored.settings_version);
  if (!restored.set_aside.empty()) text += fmt::format("The store that was there is kept as {}.\n", restored.set_aside);
  return text + fmt::format(
                    "Next, start {}: systemctl start sublet-controller\n"
                    "Then run `sublet status`. If the cluster changed after the backup was taken, the agents are sent "
                    "nothing until you have run `sublet recover`.\n",
                    shared ? "each controller, with this `store` in its options" : "the controller");
}

}  // namespace

Result<std::string> restore(const std::filesystem::path& backup, const DaemonOptions& options, bool replace) {
  const std::string location = options.store_location();
  const std::string name = TRY(name_of_store(location));
  const std::string bytes = TRY(sys::read_file(backup, kMaxBackupBytes));
  if (const auto sound = check_backup(bytes); !sound) {
    return fail(sound.error().code, "{}: {}", backup.string(), sound.error().message);
  }
  if (::geteuid() == 0)
    TRY(become_owner_of(is_shared(location) ? options.state_dir : sys::Path(location).parent_path()));
  // A SQLite file is kept aside, so restoring over one loses nothing.
  return describe(TRY(restore_backup(bytes, location, replace || !is_shared(location))), name, is_shared(location));
}

}  // namespace sublet::controller
