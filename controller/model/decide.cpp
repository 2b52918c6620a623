#include "controller/model/decide.h"

#include "controller/model/rules.h"

namespace sublet::controller {

void Decision::set_goal(std::string_view kind, const NameSet& nodes) {
  answer.mutable_goal()->set_kind(std::string(kind));
  answer.mutable_goal()->set_nodes(hostlist_of(nodes));
}

void Decision::warn_of(const NameSet& nodes, std::string_view cause) {
  if (!nodes.empty()) answer.add_warnings(fmt::format("{}: {}", hostlist_of(nodes), cause));
}

void Decision::list_jobs(const std::vector<v1::Job>& jobs) { answer.mutable_jobs()->Add(jobs.begin(), jobs.end()); }

Result<Decision> decide(const Situation& situation, const Command& command, const Occasion& occasion) {
  TRY(occasion.check_note());
  const auto follow_rule = [&](const auto& specific) { return rules::rule(situation, specific, occasion); };
  Decision decision = TRY(std::visit(follow_rule, command));
  decision.answer.set_changed(!decision.delta.empty());
  return decision;
}

}  // namespace sublet::controller
