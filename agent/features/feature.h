// A feature is one reconciler on the host lane: it compares one part of the machine with the assignment, and mends it.
#pragma once

#include <functional>
#include <optional>

#include "agent/model/outcome.h"
#include "agent/model/paths.h"
#include "agent/model/roles.h"
#include "agent/model/stored.h"
#include "agent/system/systemd.h"
#include "sublet/v1/agent_state.pb.h"

namespace sublet::agent {

struct Host {
  const Paths& paths;
  Systemd& systemd;
  Stored<v1::HostState>& state;
  const v1::Assignment& assignment;
  Roles roles;
  v1::HostReport& report;
  // Sends the report as it stands, before something slow.
  std::function<void(const std::string& activity)> announce;
};

// Nothing when the feature is in order. Otherwise what it waits for, and the features after it wait too.
using Obstacle = std::optional<Outcome>;

class Feature {
 public:
  virtual ~Feature() = default;

  virtual Result<Obstacle> keep(Host& host) = 0;
  // When the machine has left the cluster: takes away what `keep` made, but no package and no data.
  virtual Result<> release(Host& host) = 0;
};

// Writes down, once, whether the site was using this unit. Call it before anything installs or starts the unit.
Result<> note_whose(Host& host, const std::string& name);
// Stops and disables the unit unless it was the site's, and forgets the note.
Result<> stop_if_ours(Host& host, const std::string& name);

}  // namespace sublet::agent
