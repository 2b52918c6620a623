// How Sublet knows its own files among the site's: by their first line.
#pragma once

#include <string_view>

#include "common/sys/files.h"

namespace sublet::agent {

inline constexpr std::string_view kFileHeader = "# Written by Sublet. Changes here are overwritten.\n";

// True too for the files that the controller writes, whose first line begins the same.
bool is_written_by_sublet(const sys::Path& file);
Result<> remove_if_ours(const sys::Path& file);

// Moves a file that is not Sublet's to NAME.before-sublet, or NAME.before-sublet.2 and so on.
Result<> set_aside(const sys::Path& file);
// Moves NAME.before-sublet back, if nothing is in its place.
Result<> put_back(const sys::Path& file);

}  // namespace sublet::agent
