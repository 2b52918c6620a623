// The head lane: keeps the head's daemons, and watches Slurm for the whole fleet.
#pragma once

#include "agent/head/accounting.h"
#include "agent/head/slurmctld.h"

namespace sublet::agent {

class HeadKeeper {
 public:
  HeadKeeper(const Paths& paths, Systemd& systemd, Stored<v1::HeadState> state);

  // Whether the head's daemons may run here, assigned or not.
  bool active() const { return state_->active(); }
  const std::string& loaded_digest() const { return state_->loaded().digest(); }

  // For an enabled head, call it only once the packages and munge are in place.
  Outcome keep(const v1::Assignment& assignment);
  // For while the machine is held: a slurmctld that has run is kept running, on the files that it has.
  void keep_running();

  // Nothing while slurmctld does not answer. It first drains those of `to_drain` that are in service.
  std::optional<v1::SlurmWatch> watch(const Strings& to_drain) const;

 private:
  Result<Outcome> start(const v1::Assignment& assignment);
  Result<Outcome> stop(bool end_jobs);

  const Paths& paths_;
  Systemd& systemd_;
  Stored<v1::HeadState> state_;
  SlurmClient slurm_;
  JobFence fence_;
  Accounting accounting_;
  Slurmctld slurmctld_;
  std::optional<SteadyClock::time_point> ending_jobs_since_;
};

}  // namespace sublet::agent
