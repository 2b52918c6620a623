// The secrets and certificates of joining. model/joining.h decides who may.
#pragma once

#include "common/net/pki.h"
#include "controller/core/controller.h"

namespace sublet::controller {

// All but the join command. A dry run gives no token.
Result<v1::JoinToken> create_join_token(Controller& controller, const v1::JoinTokenRequest& request,
                                        const std::string& by);

// `from` is the machine's address, for the history.
Result<v1::JoinResponse> admit(Controller& controller, const v1::JoinRequest& request, const std::string& from);

// A new key and certificate for the agents' port.
Result<net::Credentials> server_credentials(const State& state);

}  // namespace sublet::controller
