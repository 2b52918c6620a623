#include "test/sim/host.h"

namespace sublet::sim {

Host::Host(Run& run, std::string host_name, int host_number, bool gpus)
    : run_(run), name(std::move(host_name)), number(host_number), has_gpus(gpus) {}

void Host::power_off() {
  up = false;
  memory = {};
  ++owner_changes_;
}

void Host::power_on() {
  up = true;
  ++boots;
  run_.note(name, "boots");
  start_owner();
}

void Host::start_owner() {
  const bool barred = disk.barred && includes(disk.fitted, kOwnerUnit) && run_.has(Safeguard::bar);
  if (!up || !has_gpus || barred || memory.owner != Unit::stopped) return;
  run_.note(name, "the owner starts");
  memory.owner = Unit::starting;
  owner_after(run_.dice.up_to(owner_is_slow ? 90s : 10s), [this] {
    memory.owner = Unit::running;
    memory.owner_on_gpu = true;
  });
}

void Host::stop_owner() {
  if (memory.owner == Unit::stopped || memory.owner == Unit::stopping) return;
  memory.owner = Unit::stopping;
  owner_after(run_.dice.up_to(owner_is_slow ? 90s : 4s), [this] {
    run_.note(name, "the owner's unit has stopped");
    memory.owner = Unit::stopped;
    const bool lingers = run_.mishap(4, "a worker outlives the owner's unit");
    owner_after(lingers ? run_.dice.up_to(40s) : 0s, [this] { memory.owner_on_gpu = false; });
  });
}

// Each change of the unit cancels what the one before had yet to do.
void Host::owner_after(Duration delay, Task task) {
  run_.after(delay, [this, change = ++owner_changes_, task = std::move(task)] {
    if (change == owner_changes_) task();
  });
}

void Host::start_hook(std::string id) {
  using Status = agent::HookRun::Status;
  memory.hook = {.status = Status::running, .id = id};
  run_.after(run_.dice.up_to(owner_is_slow ? 90s : 4s), [this, id = std::move(id)] {
    if (memory.hook.id != id || memory.hook.status != Status::running) return;
    memory.hook.status = hooks_fail ? Status::failed : Status::succeeded;
    memory.hook.exit_status = hooks_fail ? 1 : 0;
  });
}

bool Host::admit(JobId job) {
  const bool admitted = memory.gate_open || !run_.has(Safeguard::gate);
  run_.note(name, "the gate {} job {}", admitted ? "admits" : "refuses", job);
  if (admitted) {
    memory.admissions.insert(job);
  } else {
    disk.refused_at = run_.now();
    run_.count("jobs refused by a gate");
  }
  gate_changed();
  return admitted;
}

void Host::close_admission(JobId job) {
  if (memory.admissions.erase(job) > 0) gate_changed();
}

}  // namespace sublet::sim
