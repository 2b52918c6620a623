#include "controller/main/watched_database.h"

namespace sublet::controller {
namespace {

class WatchedDatabase final : public Database {
 public:
  WatchedDatabase(std::unique_ptr<Database> database, std::function<void(std::string)> doubt)
      : database_(std::move(database)), doubt_(std::move(doubt)) {}

  Result<std::vector<SqlRow>> run(const std::string& sql, const std::vector<SqlValue>& parameters) override {
    if (sql == "ROLLBACK" && !last_failed_) doubt_("the store has moved on without it");
    auto rows = database_->run(sql, parameters);
    last_failed_ = !rows;
    if (!rows && rows.error().code == "store_uncertain") doubt_("the store did not confirm a write");
    return rows;
  }

  Result<> prepare_for_writing() override { return database_->prepare_for_writing(); }
  std::string name() const override { return database_->name(); }
  bool is_shared() const override { return database_->is_shared(); }

 private:
  std::unique_ptr<Database> database_;
  std::function<void(std::string)> doubt_;
  bool last_failed_ = false;
};

}  // namespace

std::unique_ptr<Database> watch_writes(std::unique_ptr<Database> database, std::function<void(std::string)> doubt) {
  return std::make_unique<WatchedDatabase>(std::move(database), std::move(doubt));
}

}  // namespace sublet::controller
