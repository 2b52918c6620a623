// A model of one machine: what is on its disk, what a reboot clears, and what systemd and the gate do there.
#pragma once

#include <set>

#include "agent/handover/situation.h"
#include "test/sim/run.h"

namespace sublet::sim {

inline constexpr const char* kOwnerUnit = "serving.service";
inline constexpr int kGpusPerNode = 2;

using JobId = int;

class Host {
 public:
  enum class Unit { stopped, starting, running, stopping };

  struct Disk {
    v1::Assignment assignment;
    v1::HandoverState handover;
    v1::LocalOrders orders;
    v1::HeadState head;
    bool slurm_installed = false;
    Strings fitted;  // The units that have the bar's drop-in.
    bool barred = false;
    std::string slurmd_options;
    std::optional<Time> refused_at;
  };

  struct JobProcess {
    bool on_gpu = false;
    bool stray = false;  // Its slurmstepd was killed, so Slurm no longer knows of it.
  };

  struct Memory {
    bool gate_open = false;
    std::set<JobId> admissions;
    std::map<JobId, JobProcess> jobs;
    Unit owner = Unit::stopped;
    bool owner_on_gpu = false;  // From when it has loaded its model until its last worker is gone.
    agent::HookRun hook;
    bool slurmd_started = false;  // systemd keeps trying until it runs.
    bool slurmd_runs = false;
    bool paused_partition = false;  // The head's note that it may have.
  };

  Host(Run& run, std::string host_name, int host_number, bool gpus);

  void power_off();
  void power_on();

  // As `systemctl start` and `stop` do: they take effect over time, and a barred unit is skipped.
  void start_owner();
  void stop_owner();
  bool owner_works() const { return memory.owner != Unit::stopped || memory.owner_on_gpu; }
  void start_hook(std::string id);

  // The Prolog and the Epilog.
  bool admit(JobId job);
  void close_admission(JobId job);

 private:
  void owner_after(Duration delay, Task task);

  Run& run_;
  uint64_t owner_changes_ = 0;

 public:
  const std::string name;
  const int number;
  const bool has_gpus;
  bool up = false;
  int boots = 0;
  Disk disk;
  Memory memory;
  Task gate_changed = [] {};

  Spell cut_from_controller{run_};
  Spell cut_from_slurm{run_};
  Spell disk_full{run_};
  Spell probe_fails{run_};
  Spell hooks_fail{run_};
  Spell owner_is_slow{run_};
};

}  // namespace sublet::sim
