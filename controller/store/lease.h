// Which of a store's controllers may lead. On PostgreSQL it is one row, timed by the database's clock. A SQLite file's
// lock already admits one controller, so there every claim succeeds at once, and writes nothing that could fail.
#pragma once

#include <memory>

#include "common/base/time.h"
#include "controller/store/database.h"

namespace sublet::controller {

// How long one statement about the lease may take.
inline constexpr Duration kLeaseDeadline = 2s;

struct Claim {
  std::string holder;  // Not empty, and new for each run of a controller.
  std::string hostname;
  std::string api_address;
};

// Who has the lease, and for how long yet. Just after it was released, that can be nobody.
struct Tenure {
  bool ours = false;
  Claim claim;
  Duration remaining{};
};

// For one thread at a time. It has a connection of its own, and no write by the Store delays a renewal. A holder
// counts its time from before the call that gave it. Both ways of getting time fail with "store_too_new" once a newer
// controller has migrated the store.
class Lease {
 public:
  // Migrates a shared store, if that is needed.
  static Result<Lease> open(const std::string& location);

  // Takes the lease if it is free, has run out, or is this holder's already.
  Result<Tenure> acquire(const Claim& claim, Duration duration);
  // The error is "superseded" once the lease is not this holder's. After any other, it may still be.
  Result<> renew(Duration duration);
  // Lets another take over at once. Does nothing if the lease is not this holder's.
  Result<> release();

 private:
  explicit Lease(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  std::unique_ptr<Database> database_;  // Null for a SQLite file.
  std::string holder_;
};

// These two are for a transaction on a shared database, and hold until it ends.
// Fails with "superseded" unless `holder` has the lease, and keeps it from passing to another.
Result<> pin_lease(Database& database, const std::string& holder);
// Fails with "store_in_use" if anyone's lease is running, and keeps anyone from taking it.
Result<> bar_lease(Database& database);

}  // namespace sublet::controller
