#include "agent/features/slurm_files.h"

#include "agent/model/own_files.h"
#include "agent/system/slurm_client.h"

namespace sublet::agent {
namespace {

constexpr std::string_view kNeedrestart = "$nrconf{override_rc}{qr(^(slurm|munge))} = 0;\n";

sys::Path needrestart_settings(const Paths& paths) { return paths.root / "etc/needrestart/conf.d/50-sublet.conf"; }

Result<> make_directories(const Paths& paths, Roles roles) {
  std::vector<sys::Path> directories{paths.slurm_log};
  if (roles.node) directories.push_back(paths.slurm_lib / "slurmd");
  if (roles.head) directories.push_back(paths.slurm_lib / "slurmctld");
  for (const sys::Path& directory : directories) {
    if (!sys::path_exists(directory)) TRY(sys::make_directory(directory, {0755, sys::find_account("slurm")}));
  }
  return {};
}

Result<Obstacle> keep_login_conf(const Paths& paths, const sys::Path& file, const std::string& wanted) {
  if (sys::file_matches(file, wanted)) return std::nullopt;
  const Result<> fit = SlurmClient(paths.runtime / "login-slurm.conf.draft").try_conf(wanted);
  if (!fit && fit.error().code == "invalid_slurm_files") return files_rejected(fit.error().message);
  TRY(fit);
  TRY(sys::write_file(file, wanted));
  return std::nullopt;
}

}  // namespace

Result<Obstacle> SlurmFiles::keep(Host& host) {
  TRY(make_directories(host.paths, host.roles));
  TRY(sys::write_file(needrestart_settings(host.paths), fmt::format("{}{}", kFileHeader, kNeedrestart)));
  if (host.roles.head) return std::nullopt;  // Its slurm.conf is the head lane's.
  const sys::Path slurm_conf = host.paths.slurm_etc / "slurm.conf";
  const std::string& wanted = host.assignment.login().slurm_conf();
  if (!host.roles.login) {
    TRY(remove_if_ours(slurm_conf));
  } else if (!wanted.empty()) {
    return keep_login_conf(host.paths, slurm_conf, wanted);
  } else if (!sys::path_exists(slurm_conf) && !host.roles.node) {
    return waiting("waiting for slurm.conf", 30s);
  }
  return std::nullopt;
}

Result<> SlurmFiles::release(Host& host) {
  TRY(remove_if_ours(host.paths.slurm_etc / "slurm.conf"));
  const sys::Path settings = needrestart_settings(host.paths);
  TRY(remove_if_ours(settings));
  // Where needrestart is installed, neither is empty.
  for (const sys::Path& folder : {settings.parent_path(), settings.parent_path().parent_path()})
    ::rmdir(folder.c_str());
  return {};
}

}  // namespace sublet::agent
