#include "agent/probe/parts.h"

namespace sublet::agent {

// As Slurm decides it: by what is mounted on /sys/fs/cgroup itself. A hybrid host has its v2 tree further down.
v1::Cgroups probe_cgroups(const sys::Path& root) {
  v1::Cgroups cgroups;
  Strings controllers;
  for (const std::string& line : lines(sys::read_file(root / "proc/self/mounts").value_or(""))) {
    const Strings mount = words(line);  // Source, place, type, options. A later mount hides an earlier one.
    if (mount.size() < 4) continue;
    if (mount[1] == "/sys/fs/cgroup") {
      cgroups.set_version(mount[2] == "cgroup2" ? 2 : 0);
      controllers.clear();
    } else if (mount[1].starts_with("/sys/fs/cgroup/") && mount[2] == "cgroup" && cgroups.version() != 2) {
      cgroups.set_version(1);
      for (std::string& option : split(mount[3], ',')) controllers.push_back(std::move(option));
    }
  }
  if (cgroups.version() == 2)
    controllers = words(sys::read_file(root / "sys/fs/cgroup/cgroup.controllers").value_or(""));
  cgroups.set_memory(includes(controllers, "memory"));
  cgroups.set_cpuset(includes(controllers, "cpuset"));
  return cgroups;
}

}  // namespace sublet::agent
