// What the head last saw of Slurm, indexed by node.
#pragma once

#include <vector>

#include "controller/model/state.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::controller {

class Watch {
 public:
  // Fails if a job's nodes cannot be read, since a job that is on no node would make that node look free.
  static Result<Watch> index(v1::SlurmWatch watch);

  // Null for a node that slurmctld does not know.
  const v1::SlurmNode* node(std::string_view name) const;
  uint32_t job_count(std::string_view name) const;
  // Each job once.
  std::vector<v1::Job> jobs_on(const NameSet& names) const;
  std::vector<v1::Job> jobs() const { return {watch_.jobs().begin(), watch_.jobs().end()}; }
  uint32_t pending_jobs() const { return watch_.pending_jobs(); }

 private:
  v1::SlurmWatch watch_;
  // Positions in `watch_`.
  std::map<std::string, int, std::less<>> nodes_;
  std::map<std::string, std::vector<int>, std::less<>> jobs_;
};

}  // namespace sublet::controller
