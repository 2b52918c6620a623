// Makes tokens and certificates. model/joining.h and model/access.h decide who gets one.
#pragma once

#include "common/net/pki.h"
#include "controller/core/controller.h"

namespace sublet::controller {

// All but the join command. A dry run gives no token.
Result<v1::JoinToken> create_join_token(Controller& controller, const v1::JoinTokenRequest& request,
                                        const std::string& by);

// `from` is the machine's address, for the history.
Result<v1::JoinResponse> admit(Controller& controller, const v1::JoinRequest& request, const std::string& from);

// For a machine that has joined, and for the key that it joined with.
Result<v1::Certificate> renew(Controller& controller, const std::string& name, const v1::Renewal& renewal);

// A dry run gives no token.
Result<v1::ApiToken> create_api_token(Controller& controller, const v1::ApiTokenRequest& request,
                                      const std::string& by);

// A new key and certificate for the agents' port.
Result<net::Credentials> server_credentials(const State& state);

}  // namespace sublet::controller
