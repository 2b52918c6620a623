#include "controller/store/migrations.h"

#include "common/base/text.h"
#include "controller/store/sql.h"

namespace sublet::controller {
namespace {

// Format N is the first N of these. A released step never changes. Each BYTEA is a Protobuf message.
std::vector<Strings> migrations() {
  return {{
              "CREATE TABLE term (epoch BIGINT NOT NULL, revision BIGINT NOT NULL)",
              "INSERT INTO term (epoch, revision) VALUES (0, 0)",
              "CREATE TABLE secrets (record BYTEA NOT NULL)",
              "CREATE TABLE cluster_state (id BIGINT PRIMARY KEY, record BYTEA NOT NULL)",
              "CREATE TABLE settings (version BIGINT PRIMARY KEY, record BYTEA NOT NULL)",
              "CREATE TABLE machines (name TEXT PRIMARY KEY, record BYTEA NOT NULL)",
              "CREATE TABLE removed_machines (id TEXT PRIMARY KEY, name TEXT NOT NULL)",
              "CREATE TABLE loans (node TEXT PRIMARY KEY, record BYTEA NOT NULL)",
              "CREATE TABLE join_tokens (hash TEXT PRIMARY KEY, record BYTEA NOT NULL)",
              "CREATE TABLE history (id BIGINT PRIMARY KEY, record BYTEA NOT NULL)",
              "CREATE TABLE history_nodes (node TEXT NOT NULL, id BIGINT NOT NULL, PRIMARY KEY (node, id))",
          },
          {
              "ALTER TABLE term ADD COLUMN id BIGINT NOT NULL DEFAULT 0",
              "CREATE TABLE past_terms (epoch BIGINT PRIMARY KEY, id BIGINT NOT NULL, last_revision BIGINT NOT NULL)",
              "CREATE TABLE api_tokens (id TEXT PRIMARY KEY, record BYTEA NOT NULL)",
          }};
}

// The table is made in a transaction that is never committed, so that merely asking writes nothing.
Result<int64_t> present_format(Database& database) {
  TRY(database.run("BEGIN", {}));
  const auto made = database.run("CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)", {});
  auto format =
      made ? query_number(database, "SELECT COALESCE(MAX(number), 0) FROM migrations") : std::unexpected(made.error());
  std::ignore = database.run("ROLLBACK", {});
  return format;
}

Result<> take_step(Database& database, int64_t number, const Strings& statements) {
  return in_transaction(database, [&]() -> Result<> {
    TRY(database.run("CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)", {}));
    for (const auto& statement : statements) TRY(database.run(statement, {}));
    TRY(database.run("INSERT INTO migrations (number) VALUES ($1)", {number}));
    return {};
  });
}

}  // namespace

Result<> migrate(Database& database) {
  const auto steps = migrations();
  const int64_t format = TRY(present_format(database));
  if (format < 0) return damaged(database, "format number");
  if (format > std::ssize(steps)) {
    return fail("store_too_new",
                "the store {} has format {}, and this controller reads up to {}. Nothing was changed; install the "
                "newer sublet-controller that wrote it",
                database.name(), format, steps.size());
  }
  TRY(database.prepare_for_writing());
  for (int64_t done = format; done < std::ssize(steps); ++done) {
    TRY(take_step(database, done + 1, steps[static_cast<size_t>(done)]));
  }
  return {};
}

}  // namespace sublet::controller
