// A SQLite database as files: the main one, and the logs beside it. The caller holds the lock, and has it closed.
#pragma once

#include <filesystem>

#include "common/base/result.h"

namespace sublet::controller {

Result<> remove_sqlite(const std::filesystem::path& file);

// Renames `draft`, which must have no log, to `file`. A crash leaves the old database there or the new. The old one is
// kept, however damaged, and the result is its new path, or empty if there was none.
Result<std::string> replace_sqlite(const std::filesystem::path& file, const std::filesystem::path& draft);

}  // namespace sublet::controller
