// A store's database in one SQLite file.
#pragma once

#include <filesystem>
#include <memory>

#include "controller/store/database.h"

namespace sublet::controller {

// Makes the file if it is missing, for its owner's eyes only, and checks it if not. While the database is open, a
// second opening is the error "store_in_use".
Result<std::unique_ptr<Database>> open_sqlite(const std::filesystem::path& file);

}  // namespace sublet::controller
