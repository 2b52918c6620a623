// What a change of Slurm's files takes away, since slurmctld ends the jobs on a node or partition that vanishes.
#pragma once

#include <vector>

#include "common/base/result.h"
#include "common/base/text.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::agent {

struct Dropped {
  Strings nodes;
  Strings partitions;

  bool empty() const { return nodes.empty() && partitions.empty(); }
};

// A cluster of another name starts from another state, so that drops everything.
Dropped dropped_by(const v1::SlurmFiles& before, const v1::SlurmFiles& after);

// Whether the files say what state any partition is to be in.
bool sets_partition_states(const v1::SlurmFiles& files);

// Whether a reconfigure leaves each partition in the state that it is in.
bool keeps_partition_states(const v1::SlurmFiles& files);

// The files, with every partition down that has no state of its own. Nothing if a reconfigure might not undo that.
std::optional<v1::SlurmFiles> with_partitions_down(v1::SlurmFiles files);

// The ids of those jobs that hold one of the nodes.
Result<Strings> jobs_on(const Strings& nodes, const std::vector<v1::Job>& jobs);

}  // namespace sublet::agent
