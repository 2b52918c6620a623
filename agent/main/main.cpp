// sublet-agent: joins this machine to a controller, and then makes it match its assignment.
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "agent/probe/probe.h"
#include "agent/runtime/daemon.h"
#include "agent/runtime/join.h"
#include "agent/runtime/view.h"
#include "agent/system/systemd.h"
#include "common/args/args.h"
#include "common/base/json.h"
#include "common/base/log.h"
#include "common/sys/interfaces.h"

namespace sublet::agent {
namespace {

constexpr uint16_t kHealthPort = 7712;
constexpr const char* kUnit = "sublet-agent.service";

args::Program describe_program() {
  const args::Command join{.name = "join",
                           .summary = "Give this machine its certificate, and start the agent",
                           .details = "`sublet join-token create` prints the whole command. It is safe to repeat.",
                           .example = "sublet-agent join head --token-file token.txt",
                           .positionals = {{.name = "controllers", .help = "HOST[:PORT][,HOST...]"}},
                           .options = {{.name = "token", .value_name = "TOKEN", .help = "The join token"},
                                       {.name = "token-file",
                                        .value_name = "FILE",
                                        .help = "A file that holds it, or the whole join command; - is standard input"},
                                       {.name = "name",
                                        .value_name = "NAME",
                                        .help = "The machine's name in Sublet and Slurm (its host name)"}},
                           .choices = {{.options = {"token", "token-file"}, .required = true}}};
  const args::Command probe{.name = "probe",
                            .summary = "Print this machine's hardware and GPUs as JSON",
                            .details = "It needs no controller and changes nothing. It exits 1 if there is a hold.",
                            .example = "sublet-agent probe",
                            .options = {{.name = "json", .help = "As it does anyway"}}};
  const args::Command run{.name = "run", .summary = "Run the agent, as its unit does", .example = "sublet-agent run"};
  return {.root = {.name = "sublet-agent",
                   .summary = "Sublet's agent: keeps this machine's part of the Slurm cluster, and hands it over",
                   .options = {{"config", "FILE", "The options file", "/etc/sublet/agent.conf"},
                               {"health-listen", "ADDRESS", "Where /healthz and /readyz are served", "127.0.0.1:7712"},
                               {"log-level", "LEVEL", "error, warning, info or debug", "info"}},
                   .commands = {join, probe, run}},
          .options_file_option = "config"};
}

Result<> require_root(std::string_view command) {
  if (::geteuid() == 0) return {};
  return fail("not_root", "`sublet-agent {}` needs root: run it with sudo", command);
}

Result<std::string> token_of(const args::Invocation& typed) {
  const auto file = typed.find("token-file");
  if (!file) return typed.value("token");
  const std::string text = TRY(sys::read_file(*file == "-" ? "/dev/stdin" : *file, 4096));
  // The file may hold the whole command that `sublet join-token create` printed.
  const Strings parts = words(text);
  const auto flag = std::ranges::find(parts, "--token");
  return parts.end() - flag > 1 ? *std::next(flag) : text;
}

Result<int> join(const args::Invocation& typed) {
  TRY(require_root("join"));
  const Paths paths;
  const Joined joined =
      TRY(join_cluster(paths, {typed.value("controllers"), TRY(token_of(typed)), typed.find("name")}));
  const Systemd systemd(paths);
  Result<> started = systemd.enable(kUnit);
  if (started) started = systemd.control({joined.changed ? "restart" : "start"}, {kUnit});
  if (!started) {
    return fail("not_started", "this machine joined as {}, but its agent did not start: {}", joined.identity.name(),
                started.error().message);
  }
  fmt::print("{} as {}. The agent is running.\n", joined.changed ? "Joined" : "Already joined", joined.identity.name());
  return 0;
}

int probe() {
  const Probe found = probe_machine("/", sys::run);
  v1::MachineReport result;
  result.set_hostname(sys::short_hostname());
  result.set_address(choose_address("", "", sys::local_addresses()).value_or(""));
  if (found.hardware) *result.mutable_hardware() = *found.hardware;
  result.set_hardware_from_slurmd(found.from_slurmd);
  *result.mutable_cgroups() = found.cgroups;
  result.mutable_holds()->Add(found.holds.begin(), found.holds.end());
  fmt::print("{}\n", to_json(result, JsonLayout::indented));
  return found.holds.empty() ? 0 : 1;
}

Result<int> run(const args::Invocation& typed) {
  TRY(require_root("run"));
  log::set_level(TRY(log::parse_level(typed.value("log-level"))));
  TRY(run_daemon(Paths(), TRY(net::parse_endpoint(typed.value("health-listen"), kHealthPort))));
  return 0;
}

Result<int> dispatch(const args::Invocation& typed) {
  if (typed.command == "probe") return probe();
  return typed.command == "join" ? join(typed) : run(typed);
}

}  // namespace
}  // namespace sublet::agent

int main(int argc, char** argv) {
  using namespace sublet;
  const args::Program program = agent::describe_program();
  const auto typed = args::parse(program, args::arguments(argc, argv));
  if (const auto status = args::exit_early(program, typed)) return *status;
  const Result<int> status = agent::dispatch(*typed);
  if (!status) fmt::print(stderr, "sublet-agent: {}\n", status.error().message);
  return status.value_or(1);
}
