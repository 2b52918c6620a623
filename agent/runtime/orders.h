// How root's commands on the machine and the running agent talk, with no controller between them: the commands write
// orders.pb, and the agent leaves its report under /run.
#pragma once

#include <functional>

#include "agent/model/paths.h"
#include "agent/model/stored.h"
#include "agent/runtime/board.h"

namespace sublet::agent {

inline constexpr const char* kAgentUnit = "sublet-agent.service";

// The agent's side.
void heed_orders(Board& board, const Paths& paths);
void post_reports(Board& board, const Paths& paths);

// The commands' side.
Result<v1::LocalOrders> give_orders(const Paths& paths, const std::function<void(v1::LocalOrders&)>& edit);

// Shows one line to whoever typed the command.
using Say = std::function<void(const std::string&)>;

// What the node is doing, and any hold on that: "reclaiming: waiting for job 7".
std::string news_of(const v1::Report& report);

// Says the agent's news until `is_done`, and gives the report that was. Past `timeout` the error is "still_waiting".
Result<v1::Report> follow_agent(const Paths& paths, std::optional<Duration> timeout, const Say& say,
                                const std::function<Result<bool>(const v1::Report&)>& is_done);

}  // namespace sublet::agent
