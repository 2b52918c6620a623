#include "controller/store/store.h"

#include "controller/store/migrations.h"
#include "controller/store/sql.h"

namespace sublet::controller {
namespace {

constexpr const char* kLatestVersion = "SELECT COALESCE(MAX(version), 0) FROM settings";

// A table of messages under one key column.
struct Table {
  std::string_view name;
  std::string_view key;

  Result<> put(Database& database, const SqlValue& id, const google::protobuf::Message& record) const {
    const auto sql = fmt::format(
        "INSERT INTO {0} ({1}, record) VALUES ($1, $2) ON CONFLICT ({1}) DO UPDATE SET record = excluded.record", name,
        key);
    TRY(database.run(sql, {id, encode(record)}));
    return {};
  }

  Result<> erase(Database& database, const SqlValue& id) const {
    TRY(database.run(fmt::format("DELETE FROM {} WHERE {} = $1", name, key), {id}));
    return {};
  }

  template <typename Changes>
  Result<> put_or_erase(Database& database, const Changes& changes) const {
    for (const auto& [id, record] : changes) TRY(record ? put(database, id, *record) : erase(database, id));
    return {};
  }

  template <typename Message, typename Map>
  Result<> read_into(Database& database, Map& map) const {
    const auto rows = TRY(database.run(fmt::format("SELECT {}, record FROM {}", key, name), {}));
    for (const auto& row : rows) {
      Message record;
      if (!record.ParseFromString(row.at(1))) return damaged(database, Message::descriptor()->name());
      map[row.at(0)] = std::move(record);
    }
    return {};
  }
};

constexpr Table kCluster{"cluster_state", "id"};
constexpr Table kSettings{"settings", "version"};
constexpr Table kMachines{"machines", "name"};
constexpr Table kLoans{"loans", "node"};
constexpr Table kTokens{"join_tokens", "hash"};
constexpr Table kApiTokens{"api_tokens", "id"};
constexpr Table kHistory{"history", "id"};

Result<> read_records(Database& database, State& state) {
  Delta all;
  const auto latest =
      TRY(query_messages<v1::Settings>(database, "SELECT record FROM settings ORDER BY version DESC LIMIT 1"));
  if (!latest.empty()) all.settings = latest[0];
  const auto cluster = TRY(query_messages<v1::ClusterRecord>(database, "SELECT record FROM cluster_state"));
  if (!cluster.empty()) all.cluster = cluster[0];
  TRY(kMachines.read_into<v1::MachineRecord>(database, all.machines));
  TRY(kLoans.read_into<v1::Loan>(database, all.loans));
  TRY(kTokens.read_into<v1::TokenRecord>(database, all.tokens));
  TRY(kApiTokens.read_into<v1::ApiTokenRecord>(database, all.api_tokens));
  for (const auto& [node, loan] : all.loans) {
    if (!all.machines.contains(node)) return damaged(database, "loan's machine");
  }
  state.apply(all);
  const auto removed = TRY(database.run("SELECT id, name FROM removed_machines", {}));
  for (const auto& row : removed) {
    state.removed_ids.insert(row.at(0));
    state.removed_names.insert(row.at(1));
  }
  return {};
}

Result<> read_counters(Database& database, State& state) {
  state.settings_version = static_cast<uint32_t>(TRY(query_number(database, kLatestVersion)));
  state.stamp.set_epoch(static_cast<uint64_t>(TRY(query_number(database, "SELECT epoch FROM term"))));
  state.stamp.set_revision(static_cast<uint64_t>(TRY(query_number(database, "SELECT revision FROM term"))));
  state.stamp.set_term_id(static_cast<uint64_t>(TRY(query_number(database, "SELECT id FROM term"))));
  const auto terms = TRY(database.run("SELECT epoch, id, last_revision FROM past_terms", {}));
  for (const auto& row : terms) {
    const auto number = [&](size_t column) { return parse_number<uint64_t>(row.at(column)); };
    if (!number(0) || !number(1) || !number(2)) return damaged(database, "term");
    state.past_terms[*number(0)] = {.id = *number(1), .last_revision = *number(2)};
  }
  return {};
}

Result<> read_secrets(Database& database, State& state, const std::function<Result<v1::Secrets>()>& make_secrets) {
  if (state.stamp.epoch() == 1)
    TRY(database.run("INSERT INTO secrets (record) VALUES ($1)", {encode(TRY(make_secrets()))}));
  const auto secrets = TRY(query_messages<v1::Secrets>(database, "SELECT record FROM secrets"));
  if (secrets.size() != 1) return damaged(database, "CA");
  state.secrets = secrets[0];
  return {};
}

// The term's row must be locked already, so that its last revision is final.
Result<> change_term(Database& database, const NextTerm& next, int64_t revisions_of_next) {
  TRY(database.run(
      "INSERT INTO past_terms (epoch, id, last_revision) SELECT epoch, id, revision - $1 FROM term WHERE epoch > 0",
      {revisions_of_next}));
  TRY(database.run("UPDATE term SET epoch = $1, id = $2",
                   {static_cast<int64_t>(next.epoch), static_cast<int64_t>(next.id)}));
  return {};
}

Result<> take_revision(Database& database, const v1::Stamp& stamp) {
  const auto rows = TRY(database.run(
      "UPDATE term SET revision = revision + 1 WHERE epoch = $1 AND id = $2 AND revision = $3 RETURNING revision",
      {static_cast<int64_t>(stamp.epoch()), static_cast<int64_t>(stamp.term_id()),
       static_cast<int64_t>(stamp.revision())}));
  if (!rows.empty()) return {};
  return fail("superseded", "the store {} has moved on without this controller, which changed nothing; restart it",
              database.name());
}

Result<> write_machines(Database& database, const Delta& delta) {
  for (const auto& [name, id] : delta.removed) {
    TRY(kMachines.erase(database, name));
    TRY(database.run("INSERT INTO removed_machines (id, name) VALUES ($1, $2)", {id, name}));
  }
  for (const auto& [name, machine] : delta.machines) TRY(kMachines.put(database, name, machine));
  return {};
}

Result<> write_event(Database& database, const Event& event, uint32_t settings_version) {
  const int64_t id = TRY(query_number(database, "SELECT COALESCE(MAX(id), 0) + 1 FROM history"));
  v1::HistoryEntry entry = event.entry;
  entry.set_id(static_cast<uint32_t>(id));
  entry.set_settings_version(settings_version);
  TRY(kHistory.put(database, id, entry));
  for (const auto& node : event.nodes)
    TRY(database.run("INSERT INTO history_nodes (node, id) VALUES ($1, $2)", {node, id}));
  return {};
}

}  // namespace

Result<Store> Store::open(std::unique_ptr<Database> database) {
  TRY(migrate(*database));
  return Store(std::move(database));
}

Result<State> Store::begin_term(const std::function<Result<v1::Secrets>()>& make_secrets) {
  State state;
  TRY(in_transaction(*database_, [&]() -> Result<> {
    const int64_t epoch = TRY(query_number(*database_, "UPDATE term SET epoch = epoch RETURNING epoch"));
    TRY(change_term(*database_, {.epoch = static_cast<uint64_t>(epoch) + 1, .id = new_term_id()}, 0));
    TRY(read_records(*database_, state));
    TRY(read_counters(*database_, state));
    return read_secrets(*database_, state, make_secrets);
  }));
  return state;
}

Result<> Store::commit(const State& state, const Delta& delta) {
  Database& database = *database_;
  const uint32_t version = state.settings_version + (delta.settings ? 1 : 0);
  return in_transaction(database, [&]() -> Result<> {
    TRY(take_revision(database, state.stamp));
    if (delta.next_term) TRY(change_term(database, *delta.next_term, 1));
    if (delta.settings) TRY(kSettings.put(database, int64_t{version}, *delta.settings));
    if (delta.cluster) TRY(kCluster.put(database, int64_t{1}, *delta.cluster));
    TRY(write_machines(database, delta));
    TRY(kLoans.put_or_erase(database, delta.loans));
    TRY(kTokens.put_or_erase(database, delta.tokens));
    TRY(kApiTokens.put_or_erase(database, delta.api_tokens));
    for (const auto& event : delta.history) TRY(write_event(database, event, version));
    return {};
  });
}

Result<std::vector<v1::HistoryEntry>> Store::history(uint32_t limit, const std::string& node) {
  constexpr const char* kOfAll = "SELECT record FROM history ORDER BY id DESC LIMIT $1";
  constexpr const char* kOfNode =
      "SELECT record FROM history_nodes n JOIN history h ON h.id = n.id WHERE n.node = $2 ORDER BY n.id DESC LIMIT $1";
  std::vector<SqlValue> parameters{int64_t{limit}};
  if (!node.empty()) parameters.emplace_back(node);
  auto entries = TRY(query_messages<v1::HistoryEntry>(*database_, node.empty() ? kOfAll : kOfNode, parameters));
  std::ranges::reverse(entries);
  return entries;
}

Result<v1::Settings> Store::settings(uint32_t version) {
  if (version == 0) return v1::Settings();
  const auto found = TRY(
      query_messages<v1::Settings>(*database_, "SELECT record FROM settings WHERE version = $1", {int64_t{version}}));
  if (!found.empty()) return found[0];
  const int64_t latest = TRY(query_number(*database_, kLatestVersion));
  return fail("unknown_version", "the settings have no version {}; the latest is {}, and `sublet history` lists them",
              version, latest);
}

}  // namespace sublet::controller
