#include "controller/store/migrations.h"

#include "common/base/text.h"
#include "controller/store/sql.h"

namespace sublet::controller {
namespace {

// A released step never changes. Each BYTEA is a Protobuf message, and no column is ever NULL.
const std::vector<Strings>& steps() {
  static const std::vector<Strings> all{
      {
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
          "CREATE TABLE lease (holder TEXT PRIMARY KEY, host TEXT NOT NULL, api TEXT NOT NULL, ends BIGINT NOT NULL)",
          "INSERT INTO lease (holder, host, api, ends) VALUES ('', '', '', 0)",
      },
  };
  return all;
}

Result<bool> holds_store(Database& database) {
  constexpr const char* kOnSqlite = "SELECT COUNT(*) FROM sqlite_master WHERE name = 'migrations'";
  constexpr const char* kOnPostgres =
      "SELECT COUNT(*) FROM pg_tables WHERE tablename = 'migrations' AND schemaname = ANY (current_schemas(false))";
  return TRY(query_number(database, database.is_shared() ? kOnPostgres : kOnSqlite)) > 0;
}

Result<int64_t> known_format(Database& database) {
  const int64_t format = TRY(query_number(database, "SELECT COALESCE(MAX(number), 0) FROM migrations"));
  if (format < 0) return damaged(database, "format number");
  if (format <= latest_format()) return format;
  return fail("store_too_new",
              "the store {} has format {}, and this controller reads up to {}. Nothing was changed; install the "
              "newer sublet-controller that wrote it",
              database.name(), format, latest_format());
}

}  // namespace

int64_t latest_format() { return std::ssize(steps()); }

Result<int64_t> read_format(Database& database) { return TRY(holds_store(database)) ? known_format(database) : 0; }

Result<> check_format(Database& database) {
  TRY(known_format(database));
  return {};
}

Result<> migrate(Database& database) {
  const int64_t format = TRY(read_format(database));
  TRY(database.prepare_for_writing());
  if (format == latest_format()) return {};
  return in_transaction(database, [&]() -> Result<> {
    TRY(lock_format(database));
    return advance_format(database, latest_format());
  });
}

Result<> lock_format(Database& database) {
  constexpr int64_t kLockNumber = 0x5375626c6574;  // "Sublet"
  if (database.is_shared()) TRY(database.run("SELECT pg_advisory_xact_lock($1)", {kLockNumber}));
  return {};
}

Result<> advance_format(Database& database, int64_t format) {
  const int64_t present = TRY(read_format(database));
  if (present == 0) TRY(database.run("CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY)", {}));
  for (int64_t done = present; done < format; ++done) {
    for (const auto& statement : steps().at(static_cast<size_t>(done))) TRY(database.run(statement, {}));
    TRY(database.run("INSERT INTO migrations (number) VALUES ($1)", {done + 1}));
  }
  return {};
}

}  // namespace sublet::controller
