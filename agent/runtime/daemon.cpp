#include "agent/runtime/daemon.h"

#include <cstdlib>

#include "agent/runtime/controller_link.h"
#include "agent/runtime/health_endpoint.h"
#include "agent/runtime/lane.h"
#include "agent/runtime/passes.h"
#include "agent/system/directory_watch.h"
#include "common/base/log.h"
#include "common/base/version.h"
#include "common/net/server.h"
#include "common/sys/daemon.h"

namespace sublet::agent {
namespace {

template <typename Pass>
class PassLane {
 public:
  PassLane(Board& board, Pass& pass) : lane_(std::ref(pass)) {
    board.observe([this](const View& view) { lane_.wake_if_changed(Pass::inputs(view)); });
  }

  void wake() { lane_.wake(); }

 private:
  Lane lane_;
};

Result<sys::Fd> become_only_agent(const Paths& paths) {
  TRY(sys::make_directory(paths.runtime));
  auto lock = sys::lock_file(paths.runtime / "agent.lock", sys::Contention::refuse);
  if (!lock && lock.error().code == "locked")
    return fail("locked", "another sublet-agent already runs on this machine");
  return lock;
}

Result<std::unique_ptr<net::Server>> serve_health(net::EventLoop& loop, const net::Endpoint& endpoint, Board& board) {
  const auto answer = [&board](const net::Request& request, const net::Respond& respond) {
    respond(answer_health(request, board.read()));
  };
  return net::serve_tcp(loop, endpoint, {.handler = answer, .max_body_bytes = 1024, .max_anonymous_connections = 32});
}

// Nothing is torn down: the lanes may be deep in an installation, which goes on in a unit of its own.
[[noreturn]] void run_lanes(Board& board, HealthPass& health, HostPass& host, HeadPass& head, HandoverPass& handover,
                            const Gate& gate) {
  const PassLane health_lane(board, health);
  const PassLane host_lane(board, host);
  const PassLane head_lane(board, head);
  PassLane handover_lane(board, handover);
  const auto gate_watch = DirectoryWatch::start(gate.directories_to_watch(), [&] { handover_lane.wake(); });
  if (!gate_watch) log::warning("a job's end will be noticed late: {}", gate_watch.error().message);
  sys::notify_ready();
  sys::await_stop_signal();
  log::info("stopping; jobs and the owner are not affected");
  std::quick_exit(0);
}

}  // namespace

Result<> run_daemon(const Paths& paths, const net::Endpoint& health_listen) {
  sys::take_over_signals();
  const auto identity = TRY(Stored<v1::Identity>::load(paths.identity));
  if (identity->name().empty()) {
    return fail("not_joined", "this machine has not joined: run the command that `sublet join-token create` prints");
  }
  const sys::Fd only_agent = TRY(become_only_agent(paths));
  const std::string key = TRY(sys::read_file(paths.key));
  auto assignment = TRY(Stored<v1::Assignment>::load(paths.assignment));
  Board board({.node_name = identity->name(), .assignment = std::make_shared<v1::Assignment>(*assignment)});

  Systemd systemd(paths);
  LocalMachine machine(paths, systemd, TRY(read_boot_id()), TRY(Stored<v1::HandoverState>::load(paths.handover_state)));
  TRY(machine.gate().prepare());
  HealthPass health(board);
  HostPass host(board, paths, systemd, TRY(Stored<v1::HostState>::load(paths.host_state)));
  HeadPass head(board, paths, systemd, TRY(Stored<v1::HeadState>::load(paths.head_state)));
  HandoverPass handover(board, systemd, machine);
  note_daemons(board, systemd);

  net::EventLoop loop;
  const auto health_server = TRY(serve_health(loop, health_listen, board));
  ControllerLink link(board, std::move(assignment));
  TRY(link.start(loop, paths, *identity, key));
  log::info("sublet-agent {} runs as {}", version(), identity->name());
  run_lanes(board, health, host, head, handover, machine.gate());
}

}  // namespace sublet::agent
