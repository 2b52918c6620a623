// sublet-controller
#include <sys/resource.h>

#include "common/args/args.h"
#include "common/base/log.h"
#include "common/sys/daemon.h"
#include "controller/main/daemon.h"

namespace sublet::controller {
namespace {

args::Program describe_program() {
  args::Command root{.name = "sublet-controller",
                     .summary = "Holds what is wanted of the cluster, and tells each agent its part"};
  root.options = {
      {"config", "FILE", "Options, as `key = value` lines", "/etc/sublet/controller.conf"},
      {"state-dir", "DIR", "Where the store is kept", "/var/lib/sublet/controller"},
      {"socket", "PATH", "The API's Unix socket", "/run/sublet-controller/api.sock"},
      {"agent-listen", "ADDRESS[:PORT]", "Where agents connect", "0.0.0.0:7710"},
      {"log-level", "LEVEL", "error, warning, info or debug", "info"},
  };
  return {.root = std::move(root), .options_file_option = "config"};
}

Result<DaemonOptions> follow_options(const args::Invocation& typed) {
  log::set_level(TRY(log::parse_level(typed.value("log-level"))));
  const net::Endpoint agent_listen = TRY(net::parse_endpoint(typed.value("agent-listen"), net::kAgentPort));
  return DaemonOptions{
      .state_dir = typed.value("state-dir"), .socket = typed.value("socket"), .agent_listen = agent_listen};
}

// Each agent holds a descriptor, and the usual soft limit is 1024.
void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  if (::setrlimit(RLIMIT_NOFILE, &limit) != 0) log::warning("cannot raise the limit on open files");
}

Result<> serve_until_stopped(const DaemonOptions& options) {
  sys::take_over_signals();
  raise_descriptor_limit();
  const auto daemon = TRY(Daemon::start(options));
  sys::notify_ready();
  sys::await_stop_signal();
  log::info("stopping");
  return {};
}

int run(const Strings& arguments) {
  const args::Program program = describe_program();
  const auto typed = args::parse(program, arguments);
  if (const auto status = args::exit_early(program, typed)) return *status;
  const auto options = follow_options(*typed);
  if (!options) {
    log::error("{}", options.error().message);
    return args::kUsageStatus;
  }
  const auto served = serve_until_stopped(*options);
  if (!served) log::error("{}", served.error().message);
  return served ? 0 : 1;
}

}  // namespace
}  // namespace sublet::controller

int main(int argc, char** argv) { return sublet::controller::run(sublet::args::arguments(argc, argv)); }
