// Which names are safe in slurm.conf, a hostlist, a URL path and an argument vector. Errors: "invalid_name".
#pragma once

#include <string_view>

#include "common/base/result.h"

namespace sublet::slurm {

// Up to 63 letters, digits, "-" and "_", beginning and ending with a letter or digit, and not one of Slurm's own words.
Result<> check_node_name(std::string_view name);

// A machine's own name: labels shaped like node names, joined by dots, up to 253 characters. Not "localhost".
Result<> check_hostname(std::string_view name);

// Up to 40 lower-case letters, digits, "-" and "_", beginning with a letter.
Result<> check_cluster_name(std::string_view name);

// Shaped like a node name, and not one of Slurm's own words.
Result<> check_partition_name(std::string_view name);

}  // namespace sublet::slurm
