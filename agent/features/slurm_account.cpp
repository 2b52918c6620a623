#include "agent/features/slurm_account.h"

#include "common/base/messages.h"

namespace sublet::agent {
namespace {

// Debian's, so that a machine which had Slurm installed by hand matches.
constexpr uint32_t kUsualUid = 64030;
constexpr const char* kSlurmd = "slurmd.service";

Result<> make_account(uint32_t uid) {
  const std::string id = std::to_string(uid);
  const auto group_exists = [](const std::string& key) { return sys::output_of({.argv = {"getent", "group", key}}); };
  if (!group_exists("slurm")) {
    Strings argv{"groupadd", "--system", "slurm"};
    if (!group_exists(id)) argv.push_back("--gid=" + id);
    TRY(sys::output_of({.argv = argv}));
  }
  TRY(sys::output_of({.argv = {"useradd", "--system", "--uid=" + id, "--gid=slurm", "--no-create-home",
                               "--home-dir=/nonexistent", "--shell=/usr/sbin/nologin", "slurm"}}));
  return {};
}

}  // namespace

Result<Obstacle> keep_slurm_account(Host& host) {
  const uint32_t heads = host.assignment.cluster().slurm_uid();
  if (!host.roles.head && heads == 0) return waiting("waiting to learn the head's slurm user", 30s);
  if (!sys::find_account("slurm")) TRY(make_account(heads == 0 ? kUsualUid : heads));
  const auto account = sys::find_account("slurm");
  if (!account) return fail("no_account", "the user slurm was made, but cannot be found");
  // slurmd looks the user up once, at its start, and refuses slurmctld's requests if it found another UID.
  const bool changed = host.report.slurm_uid() != 0 && host.report.slurm_uid() != account->uid;
  if (changed && host.roles.node && TRY(host.systemd.show_one(kSlurmd)).running()) {
    TRY(host.systemd.control({"try-restart", "--no-block"}, {kSlurmd}));
  }
  host.report.set_slurm_uid(account->uid);
  if (host.roles.head || account->uid == heads) return std::nullopt;
  return held(admin_hold("slurm_uid_mismatch", blocks::kSetup,
                         fmt::format("the user slurm has UID {} here and {} on the head", account->uid, heads),
                         fmt::format("run `usermod --uid {} slurm` on this machine", heads)),
              10s);
}

}  // namespace sublet::agent
