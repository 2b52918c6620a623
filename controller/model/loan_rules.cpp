// lend and reclaim. They only record; each node's own agent does the handover.
#include "common/base/messages.h"
#include "controller/model/holds.h"
#include "controller/model/roles.h"
#include "controller/model/rules.h"

namespace sublet::controller::rules {
namespace {

Result<> check_runs_slurmd(const State& state, const NameSet& names) {
  NameSet outside;
  for (const auto& name : names) {
    if (!state.layout.enabled || !is_named(state.layout, *state.machine(name))) outside.insert(name);
  }
  if (outside.empty()) return {};
  NameSet wanted = node_names(state.layout, state.machines);
  wanted.insert(outside.begin(), outside.end());
  return fail("not_a_node", "{} cannot be lent: no slurmd runs there, since {}. First run `{}`", hostlist_of(outside),
              state.layout.enabled ? "it is not one of the cluster's nodes" : "Slurm is off",
              setup_command(state, wanted, state.layout.logins));
}

// A loan whose vacate failed is never tried again, so lending again needs a new one.
bool needs_loan(const Situation& situation, const std::string& name) {
  const v1::Loan* loan = situation.state.loan(name);
  return !loan || situation.presence(name).has_failed(*loan);
}

v1::Loan new_loan(const Occasion& occasion) {
  v1::Loan loan;
  loan.set_id(occasion.id);
  loan.set_by(occasion.by);
  loan.set_note(one_line(occasion.note, kMaxNoteBytes));
  *loan.mutable_since() = to_timestamp(occasion.now);
  return loan;
}

// Why the loan will not start at once. Empty if it will, or has.
std::string delay_of(const Situation& situation, const std::string& name) {
  const v1::Phase phase = situation.phase(*situation.state.machine(name));
  if (!situation.presence(name).connected) return "the agent is not connected; the loan takes effect when it is";
  for (const auto& hold : all_holds(situation, name)) {
    if (hold.code() == "drained_by_other") return "its owner stops, but it takes no jobs: " + hold.message();
    if (hold.code() == "vacate_failed") continue;  // Lending again is its remedy.
    if (!hold.blocks().empty()) return fmt::format("held ({}), so the loan may wait; see `sublet why`", hold.code());
  }
  if (phase == v1::PHASE_NONE || phase == v1::PHASE_JOINING) return "still joining Slurm; the loan starts once it has";
  return {};
}

// "gpu[01-02]: runs the hook move-off, then stops vllm.service"
void describe_handover(Decision& decision, const Layout& layout, const NameSet& names, bool lending) {
  std::map<std::string, NameSet> by_work;
  for (const auto& name : names) {
    const v1::Owner* owner = layout.owners.find(name);
    if (!owner) continue;
    const std::string& hook = lending ? owner->vacate_hook() : owner->restore_hook();
    Strings steps;
    if (!owner->units().empty()) steps.push_back((lending ? "stops " : "starts ") + join(owner->units(), ", "));
    if (!hook.empty()) steps.insert(lending ? steps.begin() : steps.end(), "runs the hook " + hook);
    if (!steps.empty()) by_work[join(steps, ", then ")].insert(name);
  }
  for (const auto& [work, nodes] : by_work) decision.answer.add_details(hostlist_of(nodes) + ": " + work);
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
  NameSet away;
  for (const auto& name : names) {
    if (situation.is_with_owner(*situation.state.machine(name))) continue;
    returning.insert(name);
    if (!situation.presence(name).connected) away.insert(name);
  }
  decision.warn_of(away, "the agent is not connected; the owner returns only once it is");
  if (const Watch* watch = situation.watch()) {
    decision.list_jobs(watch->jobs_on(returning));
  } else {
    decision.warn_of(returning, "the head cannot say which jobs run there; any that do are waited for");
  }
}

}  // namespace

Result<Decision> rule(const Situation& situation, const Lend& command, const Occasion& occasion) {
  const NameSet names = TRY(joined_machines(situation.state, command.nodes));
  TRY(check_runs_slurmd(situation.state, names));
  Decision decision;
  NameSet lent;
  for (const auto& name : names) {
    if (!needs_loan(situation, name)) continue;
    decision.delta.loans[name] = new_loan(occasion);
    lent.insert(name);
  }
  decision.answer.set_summary(lent.empty() ? fmt::format("Already on loan to Slurm: {}.", hostlist_of(names))
                                           : fmt::format("Lending {} to Slurm.", hostlist_of(lent)));
  if (!lent.empty()) decision.delta.history.push_back(occasion.event("lend", decision.answer.summary(), lent));
  describe_handover(decision, situation.state.layout, lent, true);
  warn_lender(decision, situation, names);
  decision.set_goal(goals::kLent, names);
  return decision;
}

Result<Decision> rule(const Situation& situation, const Reclaim& command, const Occasion& occasion) {
  const NameSet names = TRY(joined_machines(situation.state, command.nodes));
  Decision decision;
  NameSet ended;
  for (const auto& name : names) {
    if (!situation.state.loan(name)) continue;
    decision.delta.loans[name] = std::nullopt;
    ended.insert(name);
  }
  const auto is_back = [&](const std::string& name) { return situation.is_with_owner(*situation.state.machine(name)); };
  const char* already = std::ranges::all_of(names, is_back) ? "Not on loan" : "Already being reclaimed";
  decision.answer.set_summary(ended.empty() ? fmt::format("{}: {}.", already, hostlist_of(names))
                                            : fmt::format("Reclaiming {} from Slurm.", hostlist_of(ended)));
  if (!ended.empty()) decision.delta.history.push_back(occasion.event("reclaim", decision.answer.summary(), ended));
  describe_handover(decision, situation.state.layout, ended, false);
  warn_reclaimer(decision, situation, names);
  decision.set_goal(goals::kOwned, names);
  return decision;
}

}  // namespace sublet::controller::rules
