// What may be typed after `sublet-controller`, and what it means.
#pragma once

#include "common/args/args.h"
#include "controller/main/options.h"

namespace sublet::controller {

args::Program describe_program();

// Any error is a wrong usage.
Result<DaemonOptions> read_options(const args::Invocation& typed);

// A warning, if the store's URL has a password that the machine's other users can read.
std::optional<std::string> exposed_password(const args::Invocation& typed, const Strings& arguments);

}  // namespace sublet::controller
