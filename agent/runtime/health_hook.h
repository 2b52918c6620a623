// The site's own check of a node: a program in /etc/sublet/hooks, run in a transient unit with a deadline.
#pragma once

#include "agent/system/systemd.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::agent {

Duration interval_of(const v1::HealthSection& check);

// The last line of each stream that has one, as clean text.
std::string last_words(const sys::Output& output);

class HealthHook {
 public:
  HealthHook(sys::Path directory, const Systemd& systemd) : directory_(std::move(directory)), systemd_(systemd) {}

  // Nothing if the hook ran and exited 0. `environment` is "KEY=value".
  std::optional<v1::Hold> run(const v1::HealthSection& check, const Strings& environment);
  // For another thread. The run then fails.
  void interrupt() const;

 private:
  Result<> attempt(const v1::HealthSection& check, const Strings& environment);
  Error failure_of(const v1::HealthSection& check, const sys::Output& output) const;

  sys::Path directory_;
  const Systemd& systemd_;
  bool unit_may_remain_ = true;  // From an earlier agent, or a run that went wrong.
};

}  // namespace sublet::agent
