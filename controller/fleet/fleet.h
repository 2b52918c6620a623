// The agents' port. It takes joins and links on the event loop, and hands them to the core thread.
#pragma once

#include "common/net/server.h"
#include "controller/core/controller.h"

namespace sublet::controller {

// For one term. The server must go before the core thread, and that must be stopped before the controller goes.
Result<std::unique_ptr<net::Server>> serve_fleet(net::EventLoop& loop, const net::Endpoint& endpoint, CoreThread& core,
                                                 Controller& controller);

}  // namespace sublet::controller
