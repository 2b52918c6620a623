// A store on either engine with a term begun, and changes to commit to it.
#pragma once

#include <thread>

#include "common/base/messages.h"
#include "controller/store/lease.h"
#include "controller/store/location.h"
#include "controller/store/store.h"
#include "test/controller/world.h"
#include "test/support/postgres.h"

namespace sublet::test {

// Runs the test once for each.
#define EITHER_ENGINE() GENERATE(as<std::string>(), "SQLite", "PostgreSQL")

inline const std::string kMungeKey("first\0key\xff", 10);

inline Result<v1::Secrets> first_secrets() {
  v1::Secrets secrets;
  secrets.set_munge_key(kMungeKey);
  return secrets;
}

inline bool eventually(const std::function<bool()>& condition) {
  for (const auto deadline = SteadyClock::now() + 60s; SteadyClock::now() < deadline;
       std::this_thread::sleep_for(20ms)) {
    if (condition()) return true;
  }
  return false;
}

// Somewhere that holds no store yet.
struct Place {
  ScratchDir dir;
  std::optional<PostgresDatabase> postgres;
  std::string location;

  explicit Place(const std::string& engine)
      : location(engine == "SQLite" ? (dir.path() / "store.db").string() : postgres.emplace().url()) {}
};

// What a controller holds of a store.
struct Leader {
  std::string location;
  std::string holder = "first";
  Duration deadline = kStatementDeadline;
  std::optional<Lease> lease;
  Database* database = nullptr;  // The store's own, for doing to it what others might.
  std::optional<Store> store;
  State state = State();

  Result<> stand_by() {
    store.reset();
    auto opened = TRY(open_database(location, deadline));
    database = opened.get();
    store = TRY(Store::open(std::move(opened)));
    lease = TRY(Lease::open(location));
    return {};
  }

  Result<> take_over(Duration duration = 1h) {
    const Tenure tenure = TRY(lease->acquire({holder, holder + ".site", holder + ":7711"}, duration));
    if (!tenure.ours) return fail("held", "{} has the lease", tenure.claim.holder);
    state = TRY(store->begin_term(first_secrets, holder));
    return {};
  }

  Result<> restart() {
    TRY(stand_by());
    return take_over();
  }

  void stop() {
    if (lease) must(lease->release());
    store.reset();
  }

  void commit(const Delta& delta) {
    must(store->commit(state, delta));
    state.apply(delta);
  }

  std::vector<SqlRow> sql(const std::string& statement, const std::vector<SqlValue>& parameters = {}) const {
    return must(database->run(statement, parameters));
  }

  std::string value(const std::string& query) const { return sql(query).at(0).at(0); }

  std::vector<v1::HistoryEntry> history(const std::string& node = "") { return must(store->history(1'000'000, node)); }
};

struct Stored : Place, Leader {
  using Place::location;
  explicit Stored(const std::string& engine) : Place(engine), Leader{.location = location} { must(restart()); }
};

inline Leader leading(Leader leader) {
  must(leader.restart());
  return leader;
}

inline Delta joining(const std::string& name, const std::string& note = "") {
  Delta delta{.history = {Occasion{"ana", note, kNow}.event("join", name + " joined", {name})}};
  delta.machines[name].set_name(name);
  delta.machines[name].set_id("id-" + name);
  *delta.machines[name].mutable_hardware() = hardware_with(2);
  return delta;
}

inline Delta partition_named(const std::string& name) {
  Delta delta;
  delta.settings.emplace().mutable_slurm()->set_partition(name);
  return delta;
}

// Puts something in every table.
inline void fill(Leader& leader) {
  Delta delta = joining("gpu01");
  delta.loans["gpu01"].emplace().set_id("loan");
  delta.tokens["hash"].emplace().set_uses_left(0);
  delta.api_tokens["t1"].emplace().set_role("operator");
  delta.cluster.emplace().set_end_jobs(true);
  for (const Delta& step : {delta, joining("gpu02"), Delta{.removed = {{"gpu02", "id-gpu02"}}}, partition_named("a"),
                            Delta{.next_term = NextTerm{.epoch = 7, .id = new_term_id()}}, partition_named("b")}) {
    leader.commit(step);
  }
}

// All of a state but its terms, as text that can be compared.
inline std::string records_of(const State& state) {
  std::string text = state.secrets.DebugString() + state.settings.DebugString() + state.cluster.DebugString();
  const auto add = [&](const auto& records) {
    for (const auto& [key, record] : records) text += key + ": " + record.DebugString();
  };
  add(state.machines);
  add(state.loans);
  add(state.tokens);
  add(state.api_tokens);
  return fmt::format("{}version {}, revision {}, removed {} {}", text, state.settings_version, state.stamp.revision(),
                     join(state.removed_ids, ","), join(state.removed_names, ","));
}

}  // namespace sublet::test
