// A thread that runs one kind of pass, so that a slow pass of one kind holds up no other.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "common/base/time.h"

namespace sublet::agent {

class Lane {
 public:
  // The first pass runs at once. Each gives the time until the next.
  explicit Lane(std::function<Duration()> pass);

  // A pass begins after this call, however many calls it answers.
  void wake();
  // Wakes it if what it depends on, summed up in `inputs`, differs from last time.
  void wake_if_changed(std::string inputs);

 private:
  void run(const std::stop_token& stop, const std::function<Duration()>& pass);

  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool due_ = false;
  std::string inputs_;
  std::jthread thread_;
};

}  // namespace sublet::agent
