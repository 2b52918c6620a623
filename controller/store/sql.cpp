#include "controller/store/sql.h"

#include "common/base/text.h"

namespace sublet::controller {

Result<> in_transaction(Database& database, const std::function<Result<>()>& work) {
  TRY(database.run("BEGIN", {}));
  auto outcome = [&]() -> Result<> {
    TRY(work());
    TRY(database.run("COMMIT", {}));
    return {};
  }();
  // This fails where the engine has rolled back already, which is as good.
  if (!outcome) std::ignore = database.run("ROLLBACK", {});
  return outcome;
}

Result<int64_t> query_number(Database& database, const std::string& sql, const std::vector<SqlValue>& parameters) {
  const auto rows = TRY(database.run(sql, parameters));
  const auto number = rows.size() == 1 ? parse_number<int64_t>(rows[0].at(0)) : std::nullopt;
  if (!number) return damaged(database, "counter");
  return *number;
}

std::unexpected<Error> damaged(const Database& database, std::string_view what) {
  return fail("store_unreadable", "the store {} is damaged: a {} in it cannot be read. Put back a copy of the store",
              database.name(), what);
}

}  // namespace sublet::controller
