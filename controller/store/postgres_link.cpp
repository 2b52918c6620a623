#include "controller/store/postgres_link.h"

#include <libpq-fe.h>
#include <poll.h>

#include "common/base/text.h"

namespace sublet::controller {
namespace {

// The numbers of PostgreSQL's own types, which never change.
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kText = 25;

using Answer = std::unique_ptr<PGresult, decltype(&PQclear)>;

// Text travels with its length, as bytes do, so that the server refuses a NUL rather than cutting the text there.
bool send(PGconn* connection, const std::string& sql, const std::vector<SqlValue>& parameters) {
  Strings numbers(parameters.size());
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> binary;
  const auto add = [&](Oid type, const std::string& value) {
    types.push_back(type);
    values.push_back(value.c_str());
    lengths.push_back(static_cast<int>(value.size()));
    binary.push_back(type == kBigint ? 0 : 1);
  };
  for (const auto& parameter : parameters) {
    if (const auto* bytes = std::get_if<Bytes>(&parameter)) add(kBytea, bytes->data);
    if (const auto* text = std::get_if<std::string>(&parameter)) add(kText, *text);
    if (const auto* number = std::get_if<int64_t>(&parameter)) {
      add(kBigint, numbers[values.size()] = std::to_string(*number));
    }
  }
  return PQsendQueryParams(connection, sql.c_str(), static_cast<int>(values.size()), types.data(), values.data(),
                           lengths.data(), binary.data(), 0) == 1;
}

std::string read_value(const PGresult* answer, int row, int column) {
  const char* text = PQgetvalue(answer, row, column);
  if (PQftype(answer, column) != kBytea) return text;
  size_t size = 0;
  const std::unique_ptr<unsigned char, decltype(&PQfreemem)> bytes(
      PQunescapeBytea(reinterpret_cast<const unsigned char*>(text), &size), PQfreemem);
  if (!bytes) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(bytes.get()), size};
}

std::vector<SqlRow> read_rows(const PGresult* answer) {
  std::vector<SqlRow> rows(static_cast<size_t>(PQntuples(answer)));
  for (int row = 0; row < PQntuples(answer); ++row) {
    for (int column = 0; column < PQnfields(answer); ++column) rows[row].push_back(read_value(answer, row, column));
  }
  return rows;
}

std::string field_of(const PGresult* answer, int field) {
  const char* text = PQresultErrorField(answer, field);
  return text ? one_line(text) : "";
}

std::string cause_on(const PGconn* connection) { return one_line(join(words(PQerrorMessage(connection)), " ")); }

}  // namespace

// The URL overrides what comes before it, and not what follows. The call blocks, since only then does libpq time each
// host apart and go on to the next.
Result<> PostgresLink::connect(const std::string& url) {
  const std::vector<std::pair<const char*, const char*>> options{
      {"connect_timeout", "2"},     {"keepalives_idle", "5"},
      {"keepalives_interval", "2"}, {"keepalives_count", "3"},
      {"dbname", url.c_str()},      {"fallback_application_name", "sublet-controller"},
      {"client_encoding", "UTF8"},  {"target_session_attrs", "read-write"},
      {nullptr, nullptr},
  };
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key);
    values.push_back(value);
  }
  connection_ = {PQconnectdbParams(keys.data(), values.data(), 1), PQfinish};
  if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) return lost();
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  return {};
}

// A server that hangs up says why first, so the end is met on the second reading.
bool PostgresLink::is_open() {
  if (connection_ && (PQconsumeInput(connection_.get()) == 0 || PQconsumeInput(connection_.get()) == 0)) close();
  return connection_ != nullptr;
}

bool PostgresLink::transaction_failed() const { return PQtransactionStatus(connection_.get()) == PQTRANS_INERROR; }

Result<std::vector<SqlRow>> PostgresLink::exchange(const std::string& sql, const std::vector<SqlValue>& parameters,
                                                   Duration deadline) {
  const auto until = SteadyClock::now() + deadline;
  if (!send(connection_.get(), sql, parameters)) return lost();
  // The last answer counts: a statement outside a transaction can give its rows, and then fail to commit.
  Answer answer(nullptr, PQclear);
  TRY(await_answer(until));
  while (PGresult* next = PQgetResult(connection_.get())) {
    answer.reset(next);
    TRY(await_answer(until));
  }
  const ExecStatusType status = PQresultStatus(answer.get());
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return read_rows(answer.get());
  if (field_of(answer.get(), PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR") return lost();
  return fail(field_of(answer.get(), PG_DIAG_SQLSTATE), "{}", field_of(answer.get(), PG_DIAG_MESSAGE_PRIMARY));
}

// The socket is looked at before the clock, so that a controller which was itself frozen takes an answer that came.
Result<> PostgresLink::await_answer(SteadyClock::time_point until) {
  PGconn* connection = connection_.get();
  while (PQisBusy(connection) != 0) {
    const int unsent = PQflush(connection);
    if (unsent < 0 || PQconsumeInput(connection) == 0) return lost();
    if (PQisBusy(connection) == 0) break;
    const Duration left = std::chrono::ceil<Duration>(until - SteadyClock::now());
    if (left <= 0ms) {
      close();
      return fail(std::string(kLinkSilent), "the server did not answer in time");
    }
    pollfd socket{PQsocket(connection), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
    ::poll(&socket, 1, static_cast<int>(left.count()));
  }
  return {};
}

std::unexpected<Error> PostgresLink::lost() {
  const std::string cause = cause_on(connection_.get());
  close();
  return fail(std::string(kLinkLost), "{}", cause);
}

}  // namespace sublet::controller
