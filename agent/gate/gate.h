// The gate: Slurm's Prolog on each node. It admits a job only while the node is lent, and needs no running agent.
//
// Admitting and shutting take the same lock. So once `shut` has returned, every job that will ever run here under
// this opening is in `admissions`.
#pragma once

#include <string>

#include "common/base/result.h"
#include "common/base/time.h"
#include "common/sys/files.h"

namespace sublet::agent {

Result<std::string> read_boot_id();

class Gate {
 public:
  Gate(const sys::Path& root, std::string boot_id)
      : directory_(root / "run/sublet/gate"),
        refusals_(root / "var/lib/sublet/agent/refusals"),
        boot_id_(std::move(boot_id)) {}

  // For the Prolog. Any error means that the job must not run, and is recorded as a refusal.
  Result<> admit(const std::string& job_id) const;
  // For the Epilog, and for the agent once squeue no longer shows the job.
  Result<> close_admission(const std::string& job_id) const;

  Result<> prepare() const;
  Result<> open() const;
  Result<> shut() const;
  bool is_open() const;
  // The ids of jobs that were admitted and are not known to have ended.
  Result<Strings> admissions() const;

  // Slurm drains a node whose Prolog fails. This says whether the gate may be the reason.
  bool has_refused() const;
  // Keeps a recent refusal, whose drain may still be on its way.
  Result<> forget_refusals(Duration older_than) const;

  // A job's end or a refusal creates or removes a file in one of these.
  std::vector<sys::Path> directories_to_watch() const;

 private:
  Result<> record_admission(const std::string& job_id) const;
  Result<sys::Fd> lock() const;

  sys::Path directory_;  // No opening and no admission outlives a reboot.
  sys::Path refusals_;   // A refusal does, as the drain that it caused does.
  std::string boot_id_;
};

}  // namespace sublet::agent
