#include "agent/probe/probe.h"

#include "agent/probe/parts.h"
#include "common/base/messages.h"
#include "common/slurm/hardware.h"

namespace sublet::agent {
namespace {

v1::Hold cpu_hold(const Error& error) {
  const auto make = error.code == "timed_out" ? passing_hold : admin_hold;
  return make("cpu_probe_failed", blocks::kJobs, "cannot measure the CPUs and memory: " + error.message,
              "run `slurmd -C` on the machine, and mend what it reports");
}

void add_hardware(v1::Hardware hardware, const std::vector<v1::Gpu>& gpus, const sys::Path& root, Probe& probe) {
  hardware.mutable_gpus()->Assign(gpus.begin(), gpus.end());
  if (const auto fit = slurm::check_hardware(hardware); !fit) {
    probe.holds.push_back(admin_hold("gpu_probe_failed", blocks::kJobs, fit.error().message,
                                     "compare `nvidia-smi -q` with /proc/driver/nvidia/gpus, and reboot the machine"));
    return;
  }
  Strings missing;
  for (const v1::Gpu& gpu : gpus) {
    if (!sys::path_exists(root / sys::Path(gpu.file()).relative_path())) missing.push_back(gpu.file());
  }
  if (!missing.empty()) probe.holds.push_back(device_missing_hold(join(missing, ", ")));
  probe.hardware = std::move(hardware);
}

}  // namespace

Probe probe_machine(const sys::Path& root, const sys::Runner& run) {
  const auto processors = probe_processors(root, run);
  const auto gpus = probe_gpus(root, run);
  Probe probe{.from_slurmd = processors && processors->from_slurmd, .cgroups = probe_cgroups(root)};
  if (!processors) probe.holds.push_back(cpu_hold(processors.error()));
  if (!gpus) probe.holds.push_back(gpus.error());
  if (processors && gpus) add_hardware(processors->hardware, *gpus, root, probe);
  return probe;
}

}  // namespace sublet::agent
