// The commands of `sublet`, their options and their help, as plain data.
#pragma once

#include "common/args/args.h"

namespace sublet::cli {

args::Program program();

}  // namespace sublet::cli
