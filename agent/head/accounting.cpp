#include "agent/head/accounting.h"

#include "agent/head/daemons.h"
#include "agent/model/own_files.h"
#include "agent/system/database_server.h"
#include "common/base/crypto.h"

namespace sublet::agent {
namespace {

constexpr const char* kDropIn = "50-sublet-slurmdbd.conf";
// Not Slurm's default names, so that a site's own accounting database is never touched.
constexpr std::string_view kDatabase = "sublet_slurm";

std::string slurmdbd_conf(const Paths& paths, const std::string& password) {
  return fmt::format(R"({0}AuthType=auth/munge
DbdHost=localhost
SlurmUser=slurm
LogFile={1}/slurmdbd.log
PidFile={2}/slurmctld/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageLoc={3}
StorageUser={3}
StoragePass={4}
)",
                     kFileHeader, paths.slurm_log.native(), paths.slurm_lib.native(), kDatabase, password);
}

}  // namespace

Result<> Accounting::keep() {
  if (state_->database_password().empty()) {
    // The prefix satisfies password-checking plugins, which ask for several kinds of character.
    TRY(state_.change([](v1::HeadState& state) { state.set_database_password("Aa0-" + to_hex(random_bytes(24))); }));
  }
  const std::string database = database_unit();
  if (!TRY(systemd_.show_one(database)).running()) TRY(systemd_.control({"start"}, {database}, 5min));

  const sys::Path file = paths_.slurm_etc / "slurmdbd.conf";
  const std::string conf = slurmdbd_conf(paths_, state_->database_password());
  const sys::Permissions permissions{.mode = 0600, .owner = sys::find_account("slurm")};
  const bool current = sys::file_matches(file, conf, permissions) && !state_->slurmdbd_restart_owed();
  TRY(systemd_.keep_drop_ins(kDropIn, {kSlurmdbd.unit}, daemon_drop_in(fmt::format("After={0}\nWants={0}", database))));
  if (current && TRY(systemd_.show_one(kSlurmdbd.unit)).running()) return await_listening(systemd_, kSlurmdbd);

  TRY(state_.change([](v1::HeadState& state) { state.set_slurmdbd_restart_owed(true); }));
  TRY(make_database());
  TRY(sys::write_file(file, conf, permissions));
  TRY(restart_daemon(systemd_, kSlurmdbd));
  return state_.change([](v1::HeadState& state) { state.set_slurmdbd_restart_owed(false); });
}

// slurmdbd 24.11 dies on its first start if it has to make the database itself.
Result<> Accounting::make_database() const {
  const std::string statements = fmt::format(
      "CREATE DATABASE IF NOT EXISTS {0};"
      "CREATE USER IF NOT EXISTS {0}@localhost IDENTIFIED BY '{1}';"
      "ALTER USER {0}@localhost IDENTIFIED BY '{1}';"
      "GRANT ALL ON {0}.* TO {0}@localhost;\n",
      kDatabase, state_->database_password());
  const sys::Output output =
      TRY(sys::run({.argv = {database_client(), "--batch"}, .environment = {"HOME=/root"}, .input = statements}));
  if (output.status == 0) return {};
  // The client may echo a statement, password and all.
  std::string said;
  for (const std::string& line : lines(output.err)) {
    if (line.starts_with("ERROR") && !line.contains(state_->database_password())) said = line;
  }
  return fail("database_refused", "the database {} cannot be made: {}", kDatabase, one_line(said));
}

Result<> Accounting::stop() {
  TRY(systemd_.retire(kSlurmdbd.unit));
  TRY(remove_if_ours(paths_.slurm_etc / "slurmdbd.conf"));
  return systemd_.keep_drop_ins(kDropIn, {}, "");
}

}  // namespace sublet::agent
