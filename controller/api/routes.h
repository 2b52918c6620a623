// The public API: from a request to its answer. docs/api.md is its reference. For the controller's thread.
#pragma once

#include "common/net/endpoint.h"
#include "common/net/http.h"
#include "controller/core/controller.h"
#include "controller/model/access.h"

namespace sublet::controller {

struct ApiCall {
  Controller& controller;
  const net::Request& request;
  Caller caller;
  net::Endpoint agents;  // Where the controller listens for them.
};

net::Response answer(const ApiCall& call);

}  // namespace sublet::controller
