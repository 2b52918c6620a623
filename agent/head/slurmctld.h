// Keeps slurmctld running on the controller's files: at the least cost, never at a job's, and with a way back.
#pragma once

#include "agent/head/job_guard.h"
#include "agent/model/outcome.h"
#include "agent/model/stored.h"
#include "agent/system/slurm_client.h"
#include "agent/system/systemd.h"
#include "common/slurm/release.h"
#include "sublet/v1/agent_state.pb.h"

namespace sublet::agent {

class Slurmctld {
 public:
  Slurmctld(const Paths& paths, Systemd& systemd, Stored<v1::HeadState>& state, const SlurmClient& slurm)
      : paths_(paths), systemd_(systemd), state_(state), slurm_(slurm) {}

  // Without files in the section, it keeps those that it has.
  Result<Outcome> keep(const v1::HeadSection& section);
  // Leaves the state directory as it is.
  Result<> stop();

 private:
  Result<> put_right();
  // Nothing once the files are loaded or rejected. Otherwise what they wait for.
  Result<std::optional<Outcome>> change_to(const v1::SlurmFiles& files, bool running);
  Result<> check_no_job_is_lost(const Dropped& dropped) const;
  Result<> load_or_roll_back(const v1::SlurmFiles& files, slurm::Cost cost);
  Result<> reject(const v1::SlurmFiles& files, const Error& cause);
  Result<> load(const v1::SlurmFiles& files, slurm::Cost cost);
  Result<> prepare_state_directory(const std::string& cluster);
  Result<> await_answer() const;
  sys::Path state_marker(const std::string& cluster) const;

  const Paths& paths_;
  Systemd& systemd_;
  Stored<v1::HeadState>& state_;
  const SlurmClient& slurm_;
  SteadyClock::time_point next_restart_;
};

}  // namespace sublet::agent
