#include "agent/features/claim.h"

#include "agent/model/own_files.h"
#include "agent/system/slurm_client.h"
#include "common/base/messages.h"

namespace sublet::agent {
namespace {

bool names_a_conf_server(const sys::Path& options) {
  for (const std::string& line : lines(sys::read_file(options).value_or(""))) {
    if (!trim(line).starts_with('#') && line.contains("--conf-server")) return true;
  }
  return false;
}

Outcome foreign(const std::string& evidence) {
  return held(admin_hold("foreign_slurm", blocks::kSetup, evidence + ", so Sublet has changed nothing here",
                         "if that Slurm is no longer used, stop its daemons and move its configuration away"),
              10s);
}

Result<Obstacle> claim(Host& host) {
  if (const auto file = find_foreign_configuration(host.paths)) {
    return foreign(fmt::format("{} belongs to another Slurm configuration", file->native()));
  }
  for (const Unit& unit : TRY(host.systemd.show({"slurmd.service", "slurmctld.service", "slurmdbd.service"}))) {
    if (unit.running()) return foreign(fmt::format("{} already runs", unit.name));
  }
  TRY(host.state.change([](v1::HostState& state) { state.set_slurm_claimed(true); }));
  return std::nullopt;
}

}  // namespace

std::optional<sys::Path> find_foreign_configuration(const Paths& paths) {
  for (const sys::Path& file :
       {paths.slurm_etc / "slurm.conf", paths.slurm_etc / "slurmdbd.conf", paths.slurm_conf_cache / "slurm.conf",
        paths.root / "etc/slurm-llnl/slurm.conf", paths.root / "usr/local/etc/slurm.conf"}) {
    if (sys::path_exists(file) && !is_written_by_sublet(file)) return file;
  }
  for (const sys::Path& options : {paths.root / "etc/default/slurmd", paths.root / "etc/sysconfig/slurmd"}) {
    if (names_a_conf_server(options)) return options;
  }
  return std::nullopt;
}

Result<Obstacle> Claim::keep(Host& host) {
  const v1::ClusterSection& cluster = host.assignment.cluster();
  if (cluster.head_address().empty()) return waiting("waiting for the head's address", 30s);
  if (!host.state->slurm_claimed()) {
    if (Obstacle obstacle = TRY(claim(host))) return obstacle;
  }
  TRY(sys::write_file(host.paths.client_conf,
                      client_conf(cluster.name(), cluster.head_hostname(), cluster.head_address())));
  return std::nullopt;
}

Result<> Claim::release(Host& host) {
  TRY(sys::remove_file(host.paths.client_conf));
  return host.state.change([](v1::HostState& state) { state.set_slurm_claimed(false); });
}

}  // namespace sublet::agent
