// Slurm's files for the whole cluster. O(N), and no loan has any bearing on them.
#pragma once

#include <optional>

#include "controller/model/live.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::controller {

// From committed state alone, so every term writes the same bytes. Nothing while Slurm is off, or until the head's
// name, address and Slurm version and one node's hardware are kept.
std::optional<v1::SlurmFiles> plan_cluster(const State& state);

// The nodes for which a young term holds the files back: named, but neither kept nor heard from.
NameSet awaited_nodes(const Situation& situation);

// The plan, unless it is held back.
std::optional<v1::SlurmFiles> files_to_send(const Situation& situation);

// cgroup.conf is the same for all, so one node without a controller turns that limit off everywhere.
struct MissingCgroups {
  NameSet cpuset;
  NameSet memory;
};

MissingCgroups missing_cgroups(const State& state);

}  // namespace sublet::controller
