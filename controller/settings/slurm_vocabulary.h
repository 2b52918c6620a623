// The keys that slurm.conf has in any release from 22.05 to 25.11, in Slurm's own spelling.
// A new release's keys are in `slurm_conf_options` and `_partition_options`, in Slurm's src/common/read_config.c.
#pragma once

#include "common/base/text.h"

namespace sublet::controller {

// Those that begin a line.
const Strings& slurm_conf_keys();
// Those that follow PartitionName on its line.
const Strings& partition_keys();

}  // namespace sublet::controller
