// The site's own slurm.conf lines, from the setting slurm.extra.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/base/result.h"

namespace sublet::controller {

struct ConfLine {
  std::string key;    // In slurm.conf's own spelling where it is known, so "prologflags" comes out as "PrologFlags".
  std::string value;  // All after the first "=", trimmed.
};

ConfLine split_conf_line(std::string_view line);

// Whether Sublet sets this key too, and adds the site's words to its own: SchedulerParameters, SlurmctldParameters,
// PrologFlags and AccountingStorageTRES. A valid line gives them as plain comma-separated words, without quotes.
bool is_merged_key(std::string_view key);

// A PartitionName line's value, with its Nodes cut down to those that `is_known`. Slurm dies of any other.
std::string with_known_nodes(std::string_view value, const std::function<bool(const std::string&)>& is_known);

// Whether the line is one `Key=value` that Slurm knows and Sublet does not own. `partition` is Sublet's own.
Result<> check_extra_line(std::string_view line, std::string_view partition);

}  // namespace sublet::controller
