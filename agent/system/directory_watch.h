// Calls back when a file that is not hidden comes or goes in one of some directories.
#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "common/sys/files.h"

namespace sublet::agent {

class DirectoryWatch {
 public:
  // `changed` runs on a thread of the watch's own.
  static Result<std::unique_ptr<DirectoryWatch>> start(const std::vector<sys::Path>& directories,
                                                       std::function<void()> changed);

  DirectoryWatch(sys::Fd events, sys::Fd stop, std::function<void()> changed);
  ~DirectoryWatch();

 private:
  void watch(const std::function<void()>& changed) const;

  sys::Fd events_;
  sys::Fd stop_;
  std::jthread thread_;
};

}  // namespace sublet::agent
