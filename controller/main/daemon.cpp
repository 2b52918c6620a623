#include "controller/main/daemon.h"

#include "common/base/log.h"
#include "common/sys/files.h"
#include "controller/api/api_server.h"
#include "controller/fleet/fleet.h"
#include "controller/store/sqlite.h"

namespace sublet::controller {
namespace {

// One that is there may be shared with others, as /run is, so its mode is left alone.
Result<> make_if_missing(const std::filesystem::path& directory, mode_t mode) {
  if (directory.empty() || sys::path_exists(directory)) return {};
  return sys::make_directory(directory, {.mode = mode});
}

}  // namespace

Result<std::unique_ptr<Daemon>> Daemon::start(const DaemonOptions& options) {
  auto daemon = std::make_unique<Daemon>();
  TRY(daemon->lead(options.state_dir));
  TRY(daemon->serve(options));
  return daemon;
}

Daemon::~Daemon() {
  // First, so that the links which are about to drop are not taken for absent agents.
  core_.stop();
  api_.reset();
  fleet_.reset();
  loop_.stop();
}

Result<> Daemon::lead(const std::filesystem::path& state_dir) {
  TRY(make_if_missing(state_dir, 0700));
  auto database = TRY(open_sqlite(state_dir / "store.db"));
  Store store = TRY(Store::open(std::move(database)));
  Timekeeper time{.now = [] { return Clock::now(); }, .after = std::bind_front(&CoreThread::after, &core_)};
  controller_ = TRY(Controller::lead(std::move(store), std::move(time)));
  const State& state = controller_->state();
  log::info("leading in epoch {}, with {}", state.stamp.epoch(), count_of(state.machines.size(), "machine"));
  return {};
}

Result<> Daemon::serve(const DaemonOptions& options) {
  fleet_ = TRY(serve_fleet(loop_, options.agent_listen, core_, *controller_));
  const net::Endpoint agents{.host = options.agent_listen.host, .port = fleet_->port()};
  TRY(make_if_missing(options.socket.parent_path(), 0755));
  api_ = TRY(serve_api(loop_, options.socket, agents, core_, *controller_));
  log::info("serving agents on {} and the API on {}", net::to_string(agents), options.socket.string());
  return {};
}

}  // namespace sublet::controller
