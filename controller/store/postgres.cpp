#include "controller/store/postgres.h"

#include "controller/store/postgres_link.h"
#include "controller/store/postgres_url.h"
#include "controller/store/sql.h"

namespace sublet::controller {
namespace {

constexpr std::string_view kDiskFull = "53100";
constexpr std::string_view kReadOnly = "25006";

// Of the values of synchronous_commit, only remote_apply is stricter than on.
constexpr const char* kSetUpSession =
    "SELECT set_config('statement_timeout', $1, false), set_config('lock_timeout', $1, false), "
    "set_config('idle_in_transaction_session_timeout', $2, false), "
    "set_config('default_transaction_isolation', 'read committed', false), "
    "set_config('synchronous_commit', "
    "CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)";

class Postgres final : public Database {
 public:
  Postgres(std::string url, std::string name, Duration deadline)
      : url_(std::move(url)), name_(std::move(name)), deadline_(deadline) {}

  Result<std::vector<SqlRow>> run(const std::string& sql, const std::vector<SqlValue>& parameters) override {
    if (sql == "COMMIT") return commit();
    if (sql == "ROLLBACK") return roll_back();
    auto rows = in_transaction_ ? run_within(sql, parameters) : run_afresh(sql, parameters);
    if (!rows) return failure(rows.error());
    if (sql.starts_with("BEGIN")) in_transaction_ = true;
    return rows;
  }

  Result<> prepare_for_writing() override { return {}; }
  std::string name() const override { return name_; }
  bool is_shared() const override { return true; }

 private:
  // The server gives up a little before this side does, which keeps the connection and gives a better message.
  Result<> connect() {
    TRY(link_.connect(url_));
    const auto limit = std::to_string((deadline_ * 4 / 5).count());
    const auto ready = link_.exchange(kSetUpSession, {limit, std::to_string(kLongestSilence.count())}, deadline_);
    if (ready) return {};
    link_.close();
    return std::unexpected(ready.error());
  }

  // A connection that has lain idle may have died unnoticed.
  Result<std::vector<SqlRow>> run_afresh(const std::string& sql, const std::vector<SqlValue>& parameters) {
    if (link_.is_open()) {
      auto rows = link_.exchange(sql, parameters, deadline_);
      if (rows || rows.error().code != kLinkLost) return rows;
    }
    TRY(connect());
    return link_.exchange(sql, parameters, deadline_);
  }

  Result<std::vector<SqlRow>> run_within(const std::string& sql, const std::vector<SqlValue>& parameters) {
    if (!link_.is_open()) return fail(std::string(kLinkLost), "the connection ended within a transaction");
    return link_.exchange(sql, parameters, deadline_);
  }

  Result<std::vector<SqlRow>> commit() {
    if (!link_.is_open() || link_.transaction_failed()) {
      roll_back();
      return failure({.message = "the transaction was ended before it could commit"});
    }
    in_transaction_ = false;
    auto rows = link_.exchange("COMMIT", {}, deadline_);
    if (rows) return rows;
    const Error& error = rows.error();
    return error.code == kLinkLost || error.code == kLinkSilent ? unconfirmed(*this, error.message) : failure(error);
  }

  // Hanging up rolls back too.
  std::vector<SqlRow> roll_back() {
    if (std::exchange(in_transaction_, false) && !run_within("ROLLBACK", {})) link_.close();
    return {};
  }

  std::unexpected<Error> failure(const Error& error) {
    if (error.code == kDiskFull) return out_of_room(*this, error.message);
    // Another of the URL's hosts may take writes now.
    if (error.code == kReadOnly) link_.close();
    return fail("store_failed",
                "the store {} failed: {}. Check that PostgreSQL is up there and takes this user's writes", name_,
                error.message);
  }

  std::string url_;
  std::string name_;
  Duration deadline_;
  PostgresLink link_;
  bool in_transaction_ = false;
};

}  // namespace

Result<std::unique_ptr<Database>> open_postgres(const std::string& url, Duration deadline) {
  auto database = std::make_unique<Postgres>(url, TRY(name_of_postgres(url)), deadline);
  TRY(database->run("SELECT 1", {}));
  return database;
}

}  // namespace sublet::controller
