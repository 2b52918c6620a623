// The head's database and slurmdbd. They come up before slurmctld, which must never run without them at its first
// start.
#pragma once

#include "agent/model/stored.h"
#include "agent/system/systemd.h"
#include "sublet/v1/agent_state.pb.h"

namespace sublet::agent {

class Accounting {
 public:
  Accounting(const Paths& paths, Systemd& systemd, Stored<v1::HeadState>& state)
      : paths_(paths), systemd_(systemd), state_(state) {}

  // Succeeds once slurmdbd listens.
  Result<> keep();
  // Leaves the database as it is.
  Result<> stop();

 private:
  Result<> make_database() const;

  const Paths& paths_;
  Systemd& systemd_;
  Stored<v1::HeadState>& state_;
};

}  // namespace sublet::agent
