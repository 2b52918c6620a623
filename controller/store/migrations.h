// The store's tables, as numbered steps from an empty database. Format N is the first N steps.
#pragma once

#include "controller/store/database.h"

namespace sublet::controller {

// The one that this program writes.
int64_t latest_format();

// The database's format, which is 0 if it holds no store. A newer one than the latest is the error "store_too_new".
Result<int64_t> read_format(Database& database);
// The same refusal, of a database that is known to hold a store.
Result<> check_format(Database& database);

// Brings the database up to the latest format, wholly or not at all. A newer one is left untouched.
Result<> migrate(Database& database);

// These two are for use inside a transaction. The first makes other controllers' migrations wait for its end.
Result<> lock_format(Database& database);
Result<> advance_format(Database& database, int64_t format);

}  // namespace sublet::controller
