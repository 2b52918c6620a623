#include "common/sys/files.h"
#include "test/controller/store/stored.h"

namespace sublet::test {
namespace {

constexpr Duration kShortDeadline = 2s;

std::string url_of_both(const PostgresServer& first, const PostgresServer& second) {
  return fmt::format("postgresql://sublet@/postgres?host={},{}&port=5432", first.host(), second.host());
}

// The server goes on with a COMMIT whatever its time limits.
void at_each_commit(const Leader& leader, const std::string& statement) {
  leader.sql("CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + statement +
             "; RETURN NULL; END $$");
  leader.sql(
      "CREATE CONSTRAINT TRIGGER meddle AFTER INSERT ON machines INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION "
      "meddle()");
}

TEST_CASE("commits are durable whatever the server's default, and a stricter default is kept") {
  const PostgresDatabase database;
  for (const std::string given : {"off", "local", "remote_write", "remote_apply"}) {
    must(must(open_database(database.url()))
             ->run(fmt::format("ALTER DATABASE {} SET synchronous_commit = {}", database.name(), given), {}));
    CHECK(leading({database.url()}).value("SHOW synchronous_commit") == (given == "remote_apply" ? given : "on"));
  }
}

TEST_CASE("text that PostgreSQL cannot hold is refused, not cut short") {
  const Stored stored("PostgreSQL");
  for (const std::string& text : Strings{std::string("a\0b", 3), "a\xff"}) {
    CHECK(refusal(stored.database->run("SELECT $1", {text})).code == "store_failed");
  }
  CHECK(stored.sql("SELECT $1", {"für"}).at(0).at(0) == "für");
}

TEST_CASE("a lost connection is made again for the next transaction, never within one") {
  PostgresServer server;
  Leader leader = leading({server.url()});
  server.stop();
  CHECK(refusal(leader.store->commit(leader.state, joining("gpu01"))).code == "store_failed");
  server.start();
  leader.commit(joining("gpu01"));
  must(leader.lease->renew(1h));

  leader.sql("BEGIN");
  leader.sql("DELETE FROM machines");
  server.stop();
  server.start();
  for (const auto* statement : {"DELETE FROM history", "DELETE FROM history", "COMMIT"}) {
    CHECK(refusal(leader.database->run(statement, {})).code == "store_failed");
  }
  CHECK(leader.value("SELECT COUNT(*) FROM machines, history") == "1");
}

TEST_CASE("every call on a frozen server ends, and works again once it thaws") {
  PostgresServer server;
  Leader leader = leading({server.url(), "first", kShortDeadline});
  const auto writer = must(open_database(server.url(), kShortDeadline));
  server.freeze();
  CHECK_THAT(refusal(leader.store->commit(leader.state, joining("gpu01"))).message, Contains("did not answer in time"));
  CHECK(refusal(leader.lease->renew(1h)).code == "store_failed");
  // More than the socket holds, so that it is sending which never ends.
  CHECK(refusal(writer->run("SELECT $1", {Bytes{std::string(8U << 20U, 'x')}})).code == "store_failed");
  CHECK_THAT(refusal(open_database(server.url())).message, Contains("timeout"));
  server.thaw();
  leader.commit(joining("gpu01"));
  must(leader.lease->renew(1h));
}

TEST_CASE("a write gives up on a lock that another program keeps") {
  const PostgresDatabase database;
  Leader leader = leading({database.url(), "first", kShortDeadline});
  const auto other = must(open_database(database.url()));
  for (const auto* statement : {"SET idle_in_transaction_session_timeout = 0", "BEGIN", "LOCK machines"}) {
    must(other->run(statement, {}));
  }
  CHECK(refusal(leader.store->commit(leader.state, joining("gpu01"))).code == "store_failed");
  must(other->run("ROLLBACK", {}));
  leader.commit(joining("gpu01"));
}

TEST_CASE("a commit whose answer is lost is uncertain, and the next term finds out") {
  const PostgresDatabase database;
  Leader leader = leading({database.url(), "first", kShortDeadline});
  const auto other = must(open_database(database.url()));
  must(other->run("SELECT pg_advisory_lock(1)", {}));
  leader.sql("SET lock_timeout = 0");
  at_each_commit(leader, "PERFORM pg_advisory_xact_lock(1)");
  const Error error = refusal(leader.store->commit(leader.state, joining("gpu01")));
  CHECK(error.code == "store_uncertain");
  CHECK_THAT(error.message, Contains("may or may not"));

  must(other->run("SELECT pg_advisory_unlock(1)", {}));
  CHECK(refusal(leader.store->commit(leader.state, {})).code == "superseded");
  must(leader.take_over());
  CHECK(leader.state.machine("gpu01"));
}

TEST_CASE("a commit is uncertain if the server hangs up on it, and not if it refuses it") {
  Stored stored("PostgreSQL");
  std::string code = "store_failed";
  SECTION("it refuses") { at_each_commit(stored, "RAISE 'no'"); }
  SECTION("it hangs up") {
    at_each_commit(stored, "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)");
    code = "store_uncertain";
  }
  CHECK(refusal(stored.store->commit(stored.state, joining("gpu01"))).code == code);
  stored.commit(partition_named("a"));
}

TEST_CASE("of several hosts, one that is frozen or a standby is passed over") {
  PostgresServer first;
  const PostgresServer second;
  const auto host_in_use = [](Database& database) {
    return must(database.run("SHOW unix_socket_directories", {})).at(0).at(0);
  };
  const auto database = must(open_database(url_of_both(first, second)));
  CHECK(host_in_use(*database) == first.host());
  first.freeze();
  CHECK(host_in_use(*must(open_database(url_of_both(first, second)))) == second.host());

  first.stop();
  must(sys::write_file(first.host() + "/data/standby.signal", ""));
  first.start();
  CHECK(host_in_use(*database) == second.host());
  CHECK_THAT(refusal(open_database(first.url() + "&target_session_attrs=any")).message, Contains("read-only"));
}

}  // namespace
}  // namespace sublet::test
