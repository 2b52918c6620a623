#include "agent/system/directory_watch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <cstring>

namespace sublet::agent {
namespace {

// Hidden files are the drafts of `write_file`. On a full disk each failed write would wake the lane that tries again.
bool has_news(std::string_view events) {
  inotify_event event{};
  for (; events.size() >= sizeof(event); events.remove_prefix(sizeof(event) + event.len)) {
    std::memcpy(&event, events.data(), sizeof(event));
    if (event.len == 0 || events[sizeof(event)] != '.') return true;
  }
  return false;
}

}  // namespace

Result<std::unique_ptr<DirectoryWatch>> DirectoryWatch::start(const std::vector<sys::Path>& directories,
                                                              std::function<void()> changed) {
  sys::Fd events(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  sys::Fd stop(::eventfd(0, EFD_CLOEXEC));
  if (!events || !stop) return sys::system_failure("watch", "directories");
  for (const sys::Path& directory : directories) {
    if (::inotify_add_watch(events.get(), directory.c_str(), IN_MOVED_TO | IN_DELETE) < 0) {
      return sys::system_failure("watch", directory.native());
    }
  }
  return std::make_unique<DirectoryWatch>(std::move(events), std::move(stop), std::move(changed));
}

DirectoryWatch::DirectoryWatch(sys::Fd events, sys::Fd stop, std::function<void()> changed)
    : events_(std::move(events)), stop_(std::move(stop)), thread_(&DirectoryWatch::watch, this, std::move(changed)) {}

DirectoryWatch::~DirectoryWatch() { ::eventfd_write(stop_.get(), 1); }

void DirectoryWatch::watch(const std::function<void()>& changed) const {
  std::array<pollfd, 2> watched{{{events_.get(), POLLIN}, {stop_.get(), POLLIN}}};
  std::array<char, 4096> events;
  while (watched[1].revents == 0) {
    ::poll(watched.data(), watched.size(), -1);
    const ssize_t size = ::read(events_.get(), events.data(), events.size());
    if (size > 0 && has_news({events.data(), static_cast<size_t>(size)})) changed();
  }
}

}  // namespace sublet::agent
