// Who may use the API, and for what.
#pragma once

#include "controller/model/occasion.h"
#include "controller/model/state.h"

namespace sublet::controller {

// Each may do all that those before it may.
enum class Role { operator_, admin };

struct Caller {
  std::string name;
  Role role = Role::operator_;
};

std::string_view role_name(Role role);

// The holder of the token whose secret this is. The error is "unauthorized".
Result<Caller> bearer_of(const State& state, std::string_view secret, Time now);

// The delta holds exactly one new token, for the secret with this hash.
Result<Delta> decide_api_token(const State& state, const v1::ApiTokenRequest& request, const std::string& hash,
                               const Occasion& occasion);

v1::ApiTokenInfo describe_token(const v1::ApiTokenRecord& token);

}  // namespace sublet::controller
