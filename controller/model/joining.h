// Join tokens, and the machines that they let in.
#pragma once

#include "controller/model/live.h"
#include "controller/model/occasion.h"

namespace sublet::controller {

// How long a token of either kind is to last.
Result<Duration> parse_ttl(std::string_view text);

// The delta holds exactly one new token, under `hash`.
Result<Delta> decide_token(const State& state, const v1::JoinTokenRequest& request, const std::string& hash,
                           const Occasion& occasion);

struct JoinClaim {
  std::string token_hash;
  std::string name;
  std::string key_fingerprint;
  bool is_old_agent = false;  // Too old to wait for the state of a head that it replaces.
};

struct Admission {
  std::string machine_id;
  Delta delta;  // Empty when this key has joined under this name before.
};

// Errors: "wrong_token", "expired_token", "used_token", "invalid_name", "name_in_use" and "key_in_use", and
// for a replacement "jobs_exist" and "jobs_unknown".
Result<Admission> decide_join(const Situation& situation, const JoinClaim& claim, const Occasion& occasion);

}  // namespace sublet::controller
