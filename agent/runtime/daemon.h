// `sublet-agent run`: puts the link, the lanes and the health endpoint together.
#pragma once

#include "agent/model/paths.h"
#include "common/net/endpoint.h"

namespace sublet::agent {

// Returns only if it cannot start. A stop signal ends the process at once, which any pass can bear.
Result<> run_daemon(const Paths& paths, const net::Endpoint& health_listen);

}  // namespace sublet::agent
