// `sublet-agent leave`: gives the machine back to its owner, and removes what Sublet made on it.
//
// The running agent does the winding up, as for any machine that loses its part. The command orders it, waits, and
// then removes the agent's own state. Until then the order stands, so it can be interrupted and repeated anywhere.
#pragma once

#include "agent/runtime/orders.h"
#include "agent/system/systemd.h"

namespace sublet::agent {

Result<> leave_cluster(const Paths& paths, const Systemd& systemd, std::optional<Duration> timeout, const Say& say);

// A machine that is half gone would leave again as soon as it had joined.
Result<> check_not_leaving(const Paths& paths);

}  // namespace sublet::agent
