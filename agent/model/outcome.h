// How one pass of a lane ended.
#pragma once

#include <string>
#include <vector>

#include "common/base/time.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::agent {

struct Outcome {
  bool settled = false;
  std::string activity;  // What is awaited, when not settled.
  std::vector<v1::Hold> holds;
  Duration recheck = 30s;  // When to look again if nothing wakes the lane sooner.
};

Outcome settled();
Outcome waiting(std::string activity, Duration recheck);
Outcome held(v1::Hold hold, Duration recheck);
// For the head and the login nodes alike.
Outcome files_rejected(const std::string& cause);

v1::Progress progress_of(const Outcome& outcome, const v1::Stamp& stamp);

}  // namespace sublet::agent
