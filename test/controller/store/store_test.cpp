#include "controller/store/store.h"

#include "common/base/messages.h"
#include "common/sys/files.h"
#include "controller/store/sqlite.h"
#include "test/controller/world.h"
#include "test/support/scratch_dir.h"

namespace sublet::test {
namespace {

Result<v1::Secrets> secrets_with(const std::string& key) {
  v1::Secrets secrets;
  secrets.set_munge_key(key);
  return secrets;
}

struct Stored {
  ScratchDir dir;
  sys::Path file = dir.path() / "store.db";
  Database* database = nullptr;  // The store's own, for doing to it what others might.
  std::optional<Store> store;
  State state;

  Stored() { must(restart(std::string("first\0key", 9))); }

  Result<> restart(const std::string& new_key = "another key") {
    store.reset();
    auto opened = TRY(open_sqlite(file));
    database = opened.get();
    store = TRY(Store::open(std::move(opened)));
    state = TRY(store->begin_term([&] { return secrets_with(new_key); }));
    return {};
  }

  void commit(const Delta& delta) {
    must(store->commit(state, delta));
    state.apply(delta);
  }
};

Delta joining(const std::string& name, const std::string& note = "") {
  Delta delta{.history = {Occasion{"ana", note, kNow}.event("join", name + " joined", {name})}};
  delta.machines[name].set_name(name);
  delta.machines[name].set_id("id-" + name);
  *delta.machines[name].mutable_hardware() = hardware_with(2);
  return delta;
}

Delta partition_named(const std::string& name) {
  Delta delta;
  delta.settings.emplace().mutable_slurm()->set_partition(name);
  return delta;
}

TEST_CASE_METHOD(Stored, "all that was committed is there after a restart, in the next epoch") {
  Delta delta = joining("gpu01");
  delta.loans["gpu01"].emplace().set_id("loan");
  delta.tokens["hash"].emplace().set_uses_left(0);
  delta.cluster.emplace().set_end_jobs(true);
  for (const Delta& step : {delta, joining("gpu02"), Delta{.removed = {{"gpu02", "id-gpu02"}}}, partition_named("a")}) {
    commit(step);
  }
  must(restart());
  CHECK(state.stamp.epoch() == 2);
  CHECK(state.stamp.revision() == 4);
  CHECK(state.secrets.munge_key() == std::string("first\0key", 9));
  CHECK(state.machines.size() == 1);
  CHECK(same(state.machines.at("gpu01"), delta.machines["gpu01"]));
  CHECK(state.name_by_id.at("id-gpu01") == "gpu01");
  CHECK(state.removed_ids.contains("id-gpu02"));
  CHECK(state.loans.at("gpu01").id() == "loan");
  CHECK(state.tokens.at("hash").has_uses_left());
  CHECK(state.cluster.end_jobs());
  CHECK(state.settings_version == 1);
  CHECK(state.layout.partition == "a");

  commit({.loans = {{"gpu01", std::nullopt}}});
  must(restart());
  CHECK(state.loans.empty());
}

TEST_CASE_METHOD(Stored, "every version of the settings is kept") {
  commit(partition_named("a"));
  commit(partition_named("b"));
  CHECK(must(store->settings(1)).slurm().partition() == "a");
  CHECK(must(store->settings(2)).slurm().partition() == "b");
  CHECK(refusal(store->settings(3)).code == "unknown_version");
}

TEST_CASE_METHOD(Stored, "history gives the latest entries, oldest first, and keeps text as text") {
  const std::string note = "it's $1; DROP TABLE history";
  for (const auto* name : {"gpu01", "gpu02", "gpu03"}) commit(joining(name, note));
  const auto latest = must(store->history(2, ""));
  REQUIRE(latest.size() == 2);
  CHECK((latest[0].id() == 2 && latest[1].id() == 3));
  CHECK(latest[0].note() == note);
  const auto of_one = must(store->history(10, "gpu02"));
  REQUIRE(of_one.size() == 1);
  CHECK(of_one[0].summary() == "gpu02 joined");
  CHECK(must(store->history(10, "' OR ''='")).empty());
}

TEST_CASE_METHOD(Stored, "a commit that finds the disk full stores none of itself, and the next one works") {
  must(database->run("PRAGMA max_page_count = 1", {}));
  Delta big = joining("gpu01");
  big.history[0].entry.set_summary(std::string(1U << 20U, 'a'));
  CHECK_THAT(refusal(store->commit(state, big)).message, Contains("full"));
  commit(joining("gpu02"));
  must(restart());
  CHECK_FALSE(state.machine("gpu01"));
  CHECK(state.machine("gpu02"));
  CHECK(state.stamp.revision() == 1);
}

TEST_CASE_METHOD(Stored, "an earlier term cannot write") {
  const State earlier = state;
  must(restart());
  CHECK(refusal(store->commit(earlier, joining("gpu01"))).code == "superseded");
  CHECK(must(store->history(10, "")).empty());
}

TEST_CASE_METHOD(Stored, "a second controller on one store is refused") {
  CHECK(refusal(open_sqlite(file)).code == "store_in_use");
}

TEST_CASE_METHOD(Stored, "the store is private and durable") {
  using std::filesystem::perms;
  for (const auto* suffix : {"", "-wal"}) {
    CHECK(std::filesystem::status(file.string() + suffix).permissions() == (perms::owner_read | perms::owner_write));
  }
  CHECK(must(database->run("PRAGMA synchronous", {})).at(0).at(0) == "2");
}

TEST_CASE_METHOD(Stored, "a store that cannot be read is refused untouched") {
  commit(joining("gpu01"));
  std::string code = "store_unreadable";
  SECTION("it is newer") {
    must(database->run("INSERT INTO migrations (number) VALUES (1000)", {}));
    code = "store_too_new";
  }
  SECTION("a record is damaged") { must(database->run("UPDATE machines SET record = $1", {Bytes{"\xff\xff"}})); }
  SECTION("the CA is gone") { must(database->run("DELETE FROM secrets", {})); }
  SECTION("it is no database") {
    store.reset();
    dir.write("store.db", std::string(8192, 'x'));
  }
  store.reset();
  const std::string before = must(sys::read_file(file));
  CHECK(refusal(restart()).code == code);
  store.reset();
  CHECK((must(sys::read_file(file)) == before));
}

}  // namespace
}  // namespace sublet::test
