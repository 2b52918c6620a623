// lend and reclaim. They only record; each node's own agent does the handover.
#include "common/base/messages.h"
#include "controller/model/handover_notes.h"
#include "controller/model/holds.h"
#include "controller/model/recovery.h"
#include "controller/model/roles.h"
#include "controller/model/rules.h"

namespace sublet::controller::rules {
namespace {

// A loan whose vacate failed is never tried again, so lending again needs a new one.
bool needs_loan(const Situation& situation, const std::string& name) {
  const v1::Loan* loan = situation.state.loan(name);
  return !loan || situation.presence(name).has_failed(loan->id());
}

// Why the loan will not start at once. Empty if it will, or has.
std::string delay_of(const Situation& situation, const std::string& name) {
  const v1::Phase phase = situation.phase(*situation.state.machine(name));
  if (situation.state.machine(name)->has_maintenance())
    return "in maintenance; the loan starts at `sublet nodes release`";
  if (!situation.presence(name).connected) return "the agent is not connected; the loan takes effect when it is";
  for (const auto& hold : all_holds(situation, name)) {
    if (hold.code() == "drained_by_other") return "its owner stops, but it takes no jobs: " + hold.message();
    if (hold.code() == "vacate_failed") continue;  // Lending again is its remedy.
    if (!hold.blocks().empty()) return fmt::format("held ({}), so the loan may wait; see `sublet why`", hold.code());
  }
  if (phase == v1::PHASE_NONE || phase == v1::PHASE_JOINING) return "still joining Slurm; the loan starts once it has";
  return {};
}

void warn_lender(Decision& decision, const Situation& situation, const NameSet& names) {
  std::map<std::string, NameSet> by_delay;
  NameSet ownerless;
  for (const auto& name : names) {
    if (auto delay = delay_of(situation, name); !delay.empty()) by_delay[delay].insert(name);
    if (!situation.state.layout.owners.find(name)) ownerless.insert(name);
  }
  for (const auto& [delay, delayed] : by_delay) decision.warn_of(delayed, delay);
  decision.warn_of(ownerless, kNoOwner);
}

void warn_reclaimer(Decision& decision, const Situation& situation, const NameSet& names) {
  NameSet returning;
  NameSet maintained;
  for (const auto& name : names) {
    const v1::MachineRecord& machine = *situation.state.machine(name);
    if (!situation.is_with_owner(machine)) (machine.has_maintenance() ? maintained : returning).insert(name);
  }
  decision.warn_of(maintained, "in maintenance; its owner returns at `sublet nodes release`");
  decision.warn_of(
      absent(situation, returning),
      "the agent is not connected; the owner returns only once it is, or after `sublet-agent reclaim` there");
  list_awaited_jobs(decision, situation, names);
}

}  // namespace

Result<Decision> rule(const Situation& situation, const Lend& command, const Occasion& occasion) {
  const NameSet names = TRY(joined_machines(situation.state, command.nodes));
  TRY(check_not_withheld(situation, names));
  TRY(check_are_nodes(situation.state, names, "lent"));
  Decision decision;
  NameSet lent;
  for (const auto& name : names) {
    if (!needs_loan(situation, name)) continue;
    decision.delta.loans[name] = occasion.record<v1::Loan>();
    lent.insert(name);
  }
  decision.answer.set_summary(lent.empty() ? fmt::format("Already on loan to Slurm: {}.", hostlist_of(names))
                                           : fmt::format("Lending {} to Slurm.", hostlist_of(lent)));
  if (!lent.empty()) decision.delta.history.push_back(occasion.event("lend", decision.answer.summary(), lent));
  describe_handover(decision, situation.state.layout, lent, Direction::from_owner);
  warn_lender(decision, situation, names);
  decision.set_goal(goals::kLent, names);
  return decision;
}

Result<Decision> rule(const Situation& situation, const Reclaim& command, const Occasion& occasion) {
  const NameSet names = TRY(joined_machines(situation.state, command.nodes));
  TRY(check_not_withheld(situation, names));
  Decision decision;
  NameSet ended;
  for (const auto& name : names) {
    if (!situation.state.loan(name)) continue;
    decision.delta.loans[name] = std::nullopt;
    ended.insert(name);
  }
  const auto is_back = [&](const std::string& name) {
    return !situation.may_have_jobs(*situation.state.machine(name));
  };
  const char* already = std::ranges::all_of(names, is_back) ? "Not on loan" : "Already being reclaimed";
  decision.answer.set_summary(ended.empty() ? fmt::format("{}: {}.", already, hostlist_of(names))
                                            : fmt::format("Reclaiming {} from Slurm.", hostlist_of(ended)));
  if (!ended.empty()) decision.delta.history.push_back(occasion.event("reclaim", decision.answer.summary(), ended));
  std::erase_if(ended, [&](const std::string& name) { return situation.state.machine(name)->has_maintenance(); });
  describe_handover(decision, situation.state.layout, ended, Direction::to_owner);
  warn_reclaimer(decision, situation, names);
  decision.set_goal(goals::kOwned, names);
  return decision;
}

}  // namespace sublet::controller::rules
