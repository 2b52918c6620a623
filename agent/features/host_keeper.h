// The host lane: runs the features in order, and in reverse when the machine leaves the cluster.
#pragma once

#include <memory>
#include <vector>

#include "agent/features/feature.h"

namespace sublet::agent {

class HostKeeper {
 public:
  using Announce = std::function<void(const v1::HostReport& so_far, const std::string& activity)>;

  HostKeeper(const Paths& paths, Systemd& systemd, Stored<v1::HostState> state, Announce announce);

  // Settled, for a member, means that its daemons can be started.
  Outcome pass(const v1::Assignment& assignment, Roles roles);

  // What the features found: versions and the UID.
  const v1::HostReport& report() const { return report_; }

 private:
  Result<Outcome> keep_features(Host& host);
  Result<Outcome> release_features(Host& host);

  const Paths& paths_;
  Systemd& systemd_;
  Stored<v1::HostState> state_;
  Announce announce_;
  std::vector<std::unique_ptr<Feature>> features_;
  v1::HostReport report_;
};

}  // namespace sublet::agent
