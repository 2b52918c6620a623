// What each command does. One that fails has printed no JSON, so that the error is the only document.
#pragma once

#include "controller/cli/context.h"

namespace sublet::cli {

// queries.cpp
Result<> show_status(const Context& context);
Result<> explain(const Context& context);
Result<> show_history(const Context& context);
Result<> list_nodes(const Context& context);
Result<> list_tokens(const Context& context);
Result<> show_caller(const Context& context);
Result<> show_settings(const Context& context);
Result<> diff_settings(const Context& context);

// backup.cpp
Result<> back_up(const Context& context);

// changes.cpp
Result<> create_join_token(const Context& context);
Result<> create_token(const Context& context);
Result<> revoke_token(const Context& context);
Result<> recover(const Context& context);
Result<> set_up(const Context& context);
Result<> turn_off(const Context& context);
Result<> lend(const Context& context);
Result<> reclaim(const Context& context);
Result<> accept_nodes(const Context& context);
Result<> maintain_nodes(const Context& context);
Result<> release_nodes(const Context& context);
Result<> remove_nodes(const Context& context);
Result<> set_setting(const Context& context);
Result<> unset_setting(const Context& context);
Result<> apply_settings(const Context& context);
Result<> roll_back_settings(const Context& context);

}  // namespace sublet::cli
