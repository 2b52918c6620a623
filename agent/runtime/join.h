// `sublet-agent join`: gives this machine its key and certificate.
#pragma once

#include <optional>
#include <string>

#include "agent/model/paths.h"
#include "common/base/time.h"
#include "sublet/v1/agent_state.pb.h"

namespace sublet::agent {

struct JoinOrder {
  std::string controllers;  // HOST[:PORT][,HOST...]
  std::string token;
  std::optional<std::string> name;  // Else the name that it joined under before, else its host name.
  Duration patience = 15s;          // For one of several controllers to take over.
};

struct Joined {
  v1::Identity identity;
  bool changed = false;  // A running agent must then be restarted. It takes up a fresh certificate by itself.
};

// Safe to repeat. The key is made once, and never leaves the machine.
Result<Joined> join_cluster(const Paths& paths, const JoinOrder& order);

}  // namespace sublet::agent
