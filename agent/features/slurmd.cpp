#include "agent/features/slurmd.h"

#include "agent/model/own_files.h"
#include "common/base/crypto.h"

namespace sublet::agent {
namespace {

constexpr const char* kUnit = "slurmd.service";
constexpr const char* kDropIn = "50-sublet-slurmd.conf";

// The empty condition takes away 22.05's need for a local slurm.conf. KillMode spares jobs when slurmd restarts.
std::string drop_in(const Paths& paths) {
  return fmt::format(R"({0}[Unit]
ConditionPathExists=
ConditionPathExists={1}
StartLimitIntervalSec=0

[Service]
EnvironmentFile=-{1}
KillMode=process
Restart=on-failure
RestartSec=3
)",
                     kFileHeader, paths.slurmd_options.native());
}

// slurmd's copy of the head's files, and its link to them.
Result<> remove_fetched_files(const Paths& paths) {
  if (is_written_by_sublet(paths.slurm_conf_cache / "slurm.conf")) TRY(sys::remove_file(paths.slurm_conf_cache));
  const sys::Path copies = paths.slurm_lib / "slurmd/conf-cache";
  std::error_code error;
  if (is_written_by_sublet(copies / "slurm.conf")) std::filesystem::remove_all(copies, error);
  if (error) return sys::system_failure("remove", copies.native(), error.value());
  return {};
}

}  // namespace

std::string slurmd_options(const std::string& node_name, const v1::Assignment& assignment) {
  const v1::ClusterSection& cluster = assignment.cluster();
  return fmt::format("{}# Cluster {}, hardware {:.12}\nSLURMD_OPTIONS=\"--conf-server {} -N {}\"\n", kFileHeader,
                     cluster.name(), sha256_hex(assignment.node().hardware().SerializeAsString()),
                     cluster.head_address(), node_name);
}

Result<Obstacle> SlurmdUnit::keep(Host& host) {
  if (!host.roles.node) {
    TRY(release(host));
    return std::nullopt;
  }
  TRY(host.systemd.keep_drop_ins(kDropIn, {kUnit}, drop_in(host.paths)));
  return std::nullopt;
}

Result<> SlurmdUnit::release(Host& host) {
  if (host.systemd.drop_ins_match(kDropIn, {}, "")) return {};
  TRY(host.systemd.retire(kUnit));
  TRY(remove_fetched_files(host.paths));
  return host.systemd.keep_drop_ins(kDropIn, {}, "");
}

}  // namespace sublet::agent
