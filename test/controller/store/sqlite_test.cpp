#include "controller/store/sqlite.h"

#include "common/sys/files.h"
#include "test/controller/store/stored.h"

namespace sublet::test {
namespace {

TEST_CASE("a second controller on one SQLite file is refused, and follows the first at once") {
  Stored stored("SQLite");
  Leader second{stored.location, "second"};
  CHECK(refusal(second.restart()).code == "store_in_use");
  stored.store.reset();
  must(second.restart());
  must(second.lease->renew(1h));
  second.commit(joining("gpu01"));
}

TEST_CASE("a SQLite store is private and durable") {
  using std::filesystem::perms;
  const Stored stored("SQLite");
  for (const auto* suffix : {"", "-wal"}) {
    CHECK(std::filesystem::status(stored.location + suffix).permissions() == (perms::owner_read | perms::owner_write));
  }
  CHECK(stored.value("PRAGMA synchronous") == "2");
}

TEST_CASE("a store in memory needs neither a file nor a lease") {
  Store store = must(Store::open(must(open_sqlite_in_memory())));
  must(store.commit(must(store.begin_term(first_secrets)), joining("gpu01")));
  CHECK(must(store.begin_term(first_secrets)).machine("gpu01"));
}

TEST_CASE("a SQLite file that cannot be read is refused byte for byte untouched") {
  Stored stored("SQLite");
  stored.commit(joining("gpu01"));
  std::string code = "store_unreadable";
  SECTION("it is newer") {
    stored.sql("INSERT INTO migrations (number) VALUES (1000)");
    code = "store_too_new";
  }
  SECTION("a record is damaged") { stored.sql("UPDATE machines SET record = $1", {Bytes{"\xff\xff"}}); }
  SECTION("it is no database") {
    stored.stop();
    stored.dir.write("store.db", std::string(8192, 'x'));
  }
  stored.stop();
  const std::string before = must(sys::read_file(stored.location));
  CHECK(refusal(stored.restart()).code == code);
  stored.stop();
  CHECK((must(sys::read_file(stored.location)) == before));
}

TEST_CASE("a newer store whose controller crashed keeps its log too") {
  const Stored stored("SQLite");
  stored.sql("INSERT INTO migrations (number) VALUES (1000)");
  const ScratchDir crashed;
  std::map<sys::Path, std::string> files;
  for (const std::string name : {"store.db", "store.db-wal"}) {
    const std::string bytes = must(sys::read_file(stored.dir.path() / name));
    files[crashed.write(name, bytes)] = bytes;
  }
  CHECK(refusal(Leader{crashed.path() / "store.db"}.restart()).code == "store_too_new");
  for (const auto& [file, bytes] : files) CHECK((must(sys::read_file(file)) == bytes));
}

}  // namespace
}  // namespace sublet::test
