// `sublet-controller restore`
#pragma once

#include "controller/main/options.h"

namespace sublet::controller {

inline constexpr std::string_view kDefaultStateDir = "/var/lib/sublet/controller";

// Gives the text for the administrator. Root becomes, for good, the user who owns the store's directory, so that it
// makes the files and meets the database as the daemon will.
Result<std::string> restore(const std::filesystem::path& backup, const DaemonOptions& options, bool replace);

}  // namespace sublet::controller
