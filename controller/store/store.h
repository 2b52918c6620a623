// Where the controller's state lasts. Whatever it has accepted survives a crash.
#pragma once

#include <functional>
#include <memory>

#include "controller/model/state.h"
#include "controller/store/database.h"

namespace sublet::controller {

// For one thread at a time.
class Store {
 public:
  static Result<Store> open(std::unique_ptr<Database> database);

  // Takes the next epoch and reads the whole state. `make_secrets` is called only for a store that has never led.
  Result<State> begin_term(const std::function<Result<v1::Secrets>()>& make_secrets);

  // Stores the delta as the revision after `state`, which the caller then applies it to. The error is "superseded" if
  // the store has moved on from that state, as it has once another term begins.
  Result<> commit(const State& state, const Delta& delta);

  // The latest `limit` entries, oldest first: of one node, or all when `node` is empty.
  Result<std::vector<v1::HistoryEntry>> history(uint32_t limit, const std::string& node);
  // Version 0 is the empty document. Error: "unknown_version".
  Result<v1::Settings> settings(uint32_t version);

 private:
  explicit Store(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  std::unique_ptr<Database> database_;
};

}  // namespace sublet::controller
