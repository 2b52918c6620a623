#include "controller/store/lease.h"

#include "common/base/text.h"
#include "controller/store/location.h"
#include "controller/store/migrations.h"
#include "controller/store/sql.h"

namespace sublet::controller {
namespace {

// The row's `ends` is in these milliseconds. A free lease has no holder, and ends at 0.
constexpr std::string_view kNow = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";

std::unexpected<Error> not_held(const Database& database) {
  return fail("superseded", "this controller does not hold the lease on the store {}, and changed nothing; try again",
              database.name());
}

Result<Tenure> read_tenure(Database& database) {
  const auto rows = TRY(database.run(fmt::format("SELECT holder, host, api, ends - {} FROM lease", kNow), {}));
  const auto remaining = rows.size() == 1 ? parse_number<int64_t>(rows[0].at(3)) : std::nullopt;
  if (!remaining) return damaged(database, "lease");
  return Tenure{.claim = {rows[0][0], rows[0][1], rows[0][2]}, .remaining = std::max(Duration(*remaining), 0ms)};
}

// The server's limit on silence does not cover a controller that froze halfway through sending or receiving. So what
// it began under a lease that has run out is ended here. Only another database user's sessions refuse that.
void end_overdue_writes(Database& database) {
  const auto sql = fmt::format(
      "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid), lease "
      "WHERE datname = current_database() AND relation = 'lease'::regclass AND mode = 'RowShareLock' "
      "AND xact_start < to_timestamp(ends / 1000.0) AND ends <= {}",
      kNow);
  std::ignore = database.run(sql, {});
}

Result<bool> take(Database& database, const Claim& claim, Duration duration) {
  const auto sql = fmt::format(
      "UPDATE lease SET holder = $1, host = $2, api = $3, ends = {0} + $4 WHERE holder = $1 OR ends <= {0} RETURNING 1",
      kNow);
  return !TRY(database.run(sql, {claim.holder, claim.hostname, claim.api_address, duration.count()})).empty();
}

}  // namespace

Result<Lease> Lease::open(const std::string& location) {
  if (!is_shared(location)) return Lease(nullptr);
  // On a connection with more patience than the lease's.
  TRY(migrate(*TRY(open_database(location))));
  return Lease(TRY(open_database(location, kLeaseDeadline)));
}

Result<Tenure> Lease::acquire(const Claim& claim, Duration duration) {
  if (claim.holder.empty()) return fail("invalid_holder", "a lease cannot be taken without the holder's id");
  holder_ = claim.holder;
  Tenure won{.ours = true, .claim = claim, .remaining = duration};
  if (!database_) return won;
  TRY(check_format(*database_));
  Tenure present = TRY(read_tenure(*database_));
  if (present.claim.holder != holder_) {
    if (present.remaining > 0ms) return present;
    end_overdue_writes(*database_);
  }
  return TRY(take(*database_, claim, duration)) ? won : read_tenure(*database_);
}

Result<> Lease::renew(Duration duration) {
  if (!database_) return {};
  TRY(check_format(*database_));
  const auto sql = fmt::format("UPDATE lease SET ends = {} + $2 WHERE holder = $1 AND holder <> '' RETURNING 1", kNow);
  if (TRY(database_->run(sql, {holder_, duration.count()})).empty()) return not_held(*database_);
  return {};
}

Result<> Lease::release() {
  constexpr const char* kRelease = "UPDATE lease SET holder = '', host = '', api = '', ends = 0 WHERE holder = $1";
  if (database_) TRY(database_->run(kRelease, {holder_}));
  return {};
}

// The holder is the row's key. So this lock makes a takeover wait, but not a renewal, as FOR SHARE would.
Result<> pin_lease(Database& database, const std::string& holder) {
  constexpr const char* kPin = "SELECT 1 FROM lease WHERE holder = $1 AND holder <> '' FOR KEY SHARE";
  if (TRY(database.run(kPin, {holder})).empty()) return not_held(database);
  return {};
}

Result<> bar_lease(Database& database) {
  if (!TRY(database.run(fmt::format("SELECT 1 FROM lease WHERE ends <= {} FOR UPDATE", kNow), {})).empty()) return {};
  const Tenure tenure = TRY(read_tenure(database));
  return fail("store_in_use",
              "the controller on {} is using the store {}. Stop every controller of that store first; the lease of "
              "one that has died runs out in {}",
              one_line(tenure.claim.hostname), database.name(), format_duration(tenure.remaining + 1s));
}

}  // namespace sublet::controller
