// The store's tables, as numbered steps from an empty database.
#pragma once

#include "controller/store/database.h"

namespace sublet::controller {

// Brings the database up to this program's format. A newer one is the error "store_too_new", and is left untouched.
Result<> migrate(Database& database);

}  // namespace sublet::controller
