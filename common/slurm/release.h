// Slurm's releases: which can work together, and what a change of files costs on each.
#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "common/base/result.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::slurm {

// Ordered by age, so `release >= Release{24, 11}` asks whether it has what 24.11 brought.
struct Release {
  int year = 0;
  int month = 0;
  int patch = 0;

  std::string text() const;  // "22.05.8"
  auto operator<=>(const Release&) const = default;
};

inline constexpr Release kMinimumRelease{22, 5};

// Reads "22.05.8", a program's "slurm-wlm 22.05.8", Debian's "1:22.05.8-4+deb12u3", and rpm's "22.05.9-1.el9" or
// "slurm-slurmd-22.05.9-1.el9.x86_64". Error: "invalid_slurm_version".
Result<Release> parse_release(std::string_view text);

// Error: "slurm_too_old".
Result<> check_supported(const Release& release);

// Whether slurmd and the commands of `node` can talk to the slurmctld of `head`.
// Errors: "slurm_too_old", and "slurm_version_mismatch", which names both versions and the remedy.
Result<> check_compatible(const Release& node, const Release& head);

// In rising order. After a restart, reconfigure too: on 22.05 only that sends the new files to the nodes.
enum class Cost { none, reconfigure, restart };

// What slurmctld needs in order to follow `after`. Comments and blank lines cost nothing. In doubt it is a restart,
// which is harmless, whereas a wrong reconfigure kills 22.05.
Cost cost_of_change(const Release& release, const v1::SlurmFiles& before, const v1::SlurmFiles& after);

}  // namespace sublet::slurm
