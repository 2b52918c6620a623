// Starting slurmdbd and slurmctld, and knowing when they are up or have died.
#pragma once

#include <cstdint>
#include <string>

#include "agent/system/systemd.h"

namespace sublet::agent {

struct Daemon {
  const char* name;
  const char* unit;
  uint16_t port;
};

inline constexpr Daemon kSlurmdbd{"slurmdbd", "slurmdbd.service", 6819};
inline constexpr Daemon kSlurmctld{"slurmctld", "slurmctld.service", 6817};

// Has systemd restart the daemon when it dies. `unit_lines` go in the [Unit] section.
std::string daemon_drop_in(std::string_view unit_lines, Duration restart_after = 3s);

// Each fails as soon as the daemon has died, with the cause that it logged.
Result<> await_listening(const Systemd& systemd, const Daemon& daemon);
// Enables it too, so that the cluster comes back after a boot without the agent.
Result<> restart_daemon(const Systemd& systemd, const Daemon& daemon);

// From /proc/net/tcp. Connecting would make the daemon log an error each time.
bool has_listener(std::string_view socket_table, uint16_t port);

}  // namespace sublet::agent
