// One connection to a PostgreSQL server, on which every wait has an end.
#pragma once

#include <memory>

#include "common/base/time.h"
#include "controller/store/database.h"

struct pg_conn;

namespace sublet::controller {

// An error's message is only the cause. Its code is the server's SQLSTATE, or else one of these two, after which the
// link is closed and the statement may or may not have run.
inline constexpr std::string_view kLinkLost = "lost";
inline constexpr std::string_view kLinkSilent = "silent";

class PostgresLink {
 public:
  Result<> connect(const std::string& url);
  void close() { connection_.reset(); }
  // False also once the server has hung up, as far as that is known without asking it.
  bool is_open();

  Result<std::vector<SqlRow>> exchange(const std::string& sql, const std::vector<SqlValue>& parameters,
                                       Duration deadline);
  // True after an error within a transaction, when COMMIT would only roll back.
  bool transaction_failed() const;

 private:
  Result<> await_answer(SteadyClock::time_point until);
  std::unexpected<Error> lost();

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_{nullptr, nullptr};
};

}  // namespace sublet::controller
