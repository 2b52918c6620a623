#include "test/sim/connection.h"

namespace sublet::sim {
namespace {

using controller::SqlRow;
using Rows = Result<std::vector<SqlRow>>;

class Connection final : public controller::Database {
 public:
  Connection(Run& run, ConnectionEnds ends) : run_(run), ends_(std::move(ends)) {}

  Rows run(const std::string& sql, const std::vector<controller::SqlValue>& parameters) override {
    if (sql == "ROLLBACK") return roll_back();
    Database* database = in_transaction_ ? in_transaction_ : ends_.database();
    if (!database) return fail("store_failed", "the store cannot be reached");
    if (sql == "COMMIT") return commit(*database);
    if (sql.starts_with("BEGIN")) in_transaction_ = database;
    return database->run(sql, parameters);
  }

  Result<> prepare_for_writing() override { return {}; }
  std::string name() const override { return "in memory"; }

 private:
  Rows commit(Database& database) {
    in_transaction_ = nullptr;
    if (run_.mishap(60, "commits that fail")) {
      TRY(database.run("ROLLBACK", {}));
      return fail("store_full", "the disk is full");
    }
    TRY(database.run("COMMIT", {}));
    ++run_.chatter;
    if (run_.mishap(100, "crashes between a commit and its publishing")) ends_.crash();
    if (!run_.mishap(100, "commits whose outcome is lost")) return {};
    ends_.doubt();
    return fail("store_uncertain", "the connection broke during a commit");
  }

  Rows roll_back() {
    if (!in_transaction_) return {};
    run_.count("commits refused as superseded");
    ends_.doubt();
    return std::exchange(in_transaction_, nullptr)->run("ROLLBACK", {});
  }

  Run& run_;
  ConnectionEnds ends_;
  Database* in_transaction_ = nullptr;
};

}  // namespace

std::unique_ptr<controller::Database> faulty_connection(Run& run, ConnectionEnds ends) {
  return std::make_unique<Connection>(run, std::move(ends));
}

}  // namespace sublet::sim
