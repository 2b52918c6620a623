// The HTTP status of each error, on both of the controller's servers.
#pragma once

#include "common/base/result.h"

namespace sublet::controller {

// A refusal that no rule here covers is a conflict with the present state: 409.
int http_status(const Error& error);

// For a request that the core thread has no room for.
Error too_busy();

}  // namespace sublet::controller
