// The cluster as an administrator sees it. What is not known is left null, never shown as zero.
#pragma once

#include "controller/model/live.h"

namespace sublet::controller {

// The name need not have joined.
v1::Node view_node(const Situation& situation, const std::string& name);
v1::NodeList view_nodes(const Situation& situation);
v1::Status view_status(const Situation& situation);

// The machine's first hold, or else what its agent is doing. Empty if there is neither.
std::string news_of(const Situation& situation, const std::string& name);

}  // namespace sublet::controller
