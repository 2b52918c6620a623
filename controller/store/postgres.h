// A store's database on a PostgreSQL server.
#pragma once

#include <memory>

#include "common/base/time.h"
#include "controller/store/database.h"

namespace sublet::controller {

// The server ends a transaction that has been silent for this long, so that a frozen controller keeps no lock.
inline constexpr Duration kLongestSilence = 4s;

// Connects to the first of the URL's hosts that takes writes, allowing each 2 s unless the URL says otherwise. No
// statement waits longer than `deadline`. A lost connection is made again, but never within a transaction.
Result<std::unique_ptr<Database>> open_postgres(const std::string& url, Duration deadline);

}  // namespace sublet::controller
