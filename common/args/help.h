// What --help prints.
#pragma once

#include "common/args/scope.h"

namespace sublet::args {

std::string help_text(const Scope& scope);

// "NODES...", "[VERSION]"
std::string synopsis(const Positional& positional);

}  // namespace sublet::args
