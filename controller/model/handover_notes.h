// What the commands that move a node between tenants tell the administrator.
#pragma once

#include "controller/model/decide.h"

namespace sublet::controller {

enum class Direction { from_owner, to_owner };

// "gpu[01-02]: runs the hook move-off, then stops vllm.service"
void describe_handover(Decision& decision, const Layout& layout, const NameSet& names, Direction direction);
// The jobs on those of the nodes that Slurm may have, or a warning that they are unknown.
void list_awaited_jobs(Decision& decision, const Situation& situation, const NameSet& names);
// Those whose agent is not connected.
NameSet absent(const Situation& situation, NameSet names);

}  // namespace sublet::controller
