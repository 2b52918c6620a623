// The systemd units that an owner may name.
#pragma once

#include <string>
#include <string_view>

#include "common/base/result.h"

namespace sublet::controller {

// As systemctl completes it: "vllm" is "vllm.service".
std::string full_unit_name(std::string_view name);

// Whether the unit can be stopped and barred without taking down the machine, Slurm or Sublet.
Result<> check_owner_unit(std::string_view name);

}  // namespace sublet::controller
