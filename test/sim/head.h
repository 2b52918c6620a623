// The head's keeping of slurmctld. It follows agent/head, whose code is bound to systemd and files, step for step, and
// takes its decisions from the real job guard, cost of a change and reading of drains.
#pragma once

#include "agent/head/job_guard.h"
#include "common/slurm/release.h"
#include "test/sim/process.h"

namespace sublet::sim {

class Head {
 public:
  explicit Head(Process& process) : process_(process), state_(process.host.disk.head), calls_(process) {}

  agent::Outcome keep(const v1::Assignment& assignment);
  std::optional<v1::SlurmWatch> watch(const Strings& to_drain);

 private:
  Result<agent::Outcome> start(const v1::HeadSection& section);
  Result<agent::Outcome> stop();
  Result<> put_right();
  Result<> change_to(const v1::SlurmFiles& files, bool running);
  Result<> load(const v1::SlurmFiles& files, slurm::Cost cost);
  Result<> restart_or_reconfigure(const v1::SlurmFiles& files, slurm::Cost cost);
  Result<> make_way_for(const v1::SlurmFiles& files);
  Result<> write_files(const v1::SlurmFiles& files);
  Result<> await_answer();
  Result<> step();

  // The job fence.
  Result<> clear_way(const agent::Dropped& dropped);
  Result<> check_no_job_is_lost(const agent::Dropped& dropped);
  Result<> pause_starts();
  Result<> resume_starts();
  Result<> drain(const v1::SlurmNode& node, std::string_view reason);

  Process& process_;
  v1::HeadState& state_;
  SlurmCalls calls_;
  Strings fenced_;
};

}  // namespace sublet::sim
