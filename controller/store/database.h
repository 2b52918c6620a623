// The little of an SQL engine that the store needs. Statements keep to what SQLite and PostgreSQL both accept.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/base/result.h"

namespace sublet::controller {

struct Bytes {
  std::string data;
};

using SqlValue = std::variant<int64_t, std::string, Bytes>;
// Each column as its bytes; a number as its decimal text.
using SqlRow = std::vector<std::string>;

// For one thread at a time. Errors have the code "store_failed", or "store_full". A COMMIT that may have happened
// though it was not confirmed has "store_uncertain".
class Database {
 public:
  virtual ~Database() = default;

  // One statement, whose parameters are $1, $2, ... One outside a transaction must be safe to repeat.
  virtual Result<std::vector<SqlRow>> run(const std::string& sql, const std::vector<SqlValue>& parameters) = 0;
  // Called once the format is known to be this program's. Opening and reading change nothing before then.
  virtual Result<> prepare_for_writing() = 0;
  // For messages. It holds no password.
  virtual std::string name() const = 0;
  // True of PostgreSQL, where several controllers meet. A SQLite database has one writer.
  virtual bool is_shared() const { return false; }
};

}  // namespace sublet::controller
