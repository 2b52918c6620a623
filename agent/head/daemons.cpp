#include "agent/head/daemons.h"

#include <thread>

#include "agent/model/own_files.h"
#include "common/base/log.h"

namespace sublet::agent {
namespace {

// slurmdbd may be converting its tables, and slurmctld reading a large state.
constexpr Duration kLongestStart = 5min;

bool is_listening(const Daemon& daemon) {
  return has_listener(sys::read_file("/proc/net/tcp").value_or("") + sys::read_file("/proc/net/tcp6").value_or(""),
                      daemon.port);
}

std::unexpected<Error> death_of(const Daemon& daemon) {
  const auto journal = sys::output_of({.argv = {"journalctl", "--unit", daemon.unit, "--lines=40", "--output=cat"}});
  std::string cause = "its journal gives no cause";
  for (const std::string& line : lines(journal.value_or(""))) {
    if (const size_t at = line.find("fatal: "); at != std::string::npos) cause = line.substr(at);
  }
  return fail("daemon_failed", "{} does not start: {}", daemon.name, one_line(cause, 300));
}

}  // namespace

std::string daemon_drop_in(std::string_view unit_lines, Duration restart_after) {
  return fmt::format("{}[Unit]\n{}\nStartLimitIntervalSec=0\n\n[Service]\nRestart=on-failure\nRestartSec={}\n",
                     kFileHeader, unit_lines, restart_after / 1s);
}

Result<> await_listening(const Systemd& systemd, const Daemon& daemon) {
  const auto began = SteadyClock::now();
  for (Duration waited{}; waited < kLongestStart; waited = std::chrono::floor<Duration>(SteadyClock::now() - began)) {
    const Unit unit = TRY(systemd.show_one(daemon.unit));
    if (unit.failed() || unit.stopped()) return death_of(daemon);
    if (!unit.has_job && is_listening(daemon)) return {};
    std::this_thread::sleep_for(25ms + waited / 50);
  }
  return fail("daemon_failed", "{} is not listening on port {} after {}", daemon.name, daemon.port,
              format_duration(kLongestStart));
}

Result<> restart_daemon(const Systemd& systemd, const Daemon& daemon) {
  log::info("starting {}", daemon.name);
  TRY(systemd.enable(daemon.unit));
  if (!systemd.control({"restart"}, {daemon.unit}, kLongestStart)) return death_of(daemon);
  return await_listening(systemd, daemon);
}

bool has_listener(std::string_view socket_table, uint16_t port) {
  constexpr std::string_view kListening = "0A";
  const std::string suffix = fmt::format(":{:04X}", port);
  for (const std::string& line : lines(socket_table)) {
    const Strings fields = words(line);  // sl local_address rem_address st
    if (fields.size() > 3 && fields[1].ends_with(suffix) && fields[3] == kListening) return true;
  }
  return false;
}

}  // namespace sublet::agent
