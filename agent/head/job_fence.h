// Keeps jobs out of the way of a change to slurmctld. Two things would lose one:
//   - New files that drop its node or partition.
//   - A restart, or on later releases a reconfigure, in the moment after it was given its nodes. Its launch is then
//     only in slurmctld's memory, and the job would stay RUNNING for good with nothing run.
#pragma once

#include "agent/head/job_guard.h"
#include "agent/system/slurm_client.h"

namespace sublet::agent {

class JobFence {
 public:
  // `record` holds the paused partitions, for an agent that dies meanwhile.
  JobFence(const SlurmClient& slurm, sys::Path record) : slurm_(slurm), record_(std::move(record)) {}

  // Drains the dropped nodes, and then looks for jobs. Each is "jobs_exist" if the change must wait.
  Result<> clear_way(const Dropped& dropped);
  Result<> check_no_job_is_lost(const Dropped& dropped) const;

  // No change is in hand, so far as is known.
  void stand_down() { fenced_.clear(); }
  // Turns the drains that no change needs any longer into ones that each node's own agent may lift.
  void hand_back_drains(const std::vector<v1::SlurmNode>& nodes) const;

  // Lets no job start, and waits for those that just have. Jobs can still be submitted.
  Result<> pause_starts() const;
  Result<> resume_starts() const;
  // Until each node that has jobs has registered with a slurmctld that has just started, or for a bounded time.
  void await_busy_nodes() const;
  // After a load that has set the partitions' states itself.
  Result<> forget_pause() const;

 private:
  const SlurmClient& slurm_;
  sys::Path record_;
  Strings fenced_;
};

}  // namespace sublet::agent
