// Which table holds which part of the state. The caller provides the transaction.
#pragma once

#include "controller/model/state.h"
#include "controller/store/database.h"

namespace sublet::controller {

Result<State> read_state(Database& database);
Result<uint32_t> latest_settings_version(Database& database);

// All of the delta but its term.
Result<> write_records(Database& database, const State& state, const Delta& delta);

}  // namespace sublet::controller
