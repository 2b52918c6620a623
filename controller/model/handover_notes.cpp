#include "controller/model/handover_notes.h"

#include "controller/model/roles.h"

namespace sublet::controller {

void describe_handover(Decision& decision, const Layout& layout, const NameSet& names, Direction direction) {
  const bool vacating = direction == Direction::from_owner;
  std::map<std::string, NameSet> by_work;
  for (const auto& name : names) {
    const v1::Owner* owner = layout.owners.find(name);
    if (!owner) continue;
    const std::string& hook = vacating ? owner->vacate_hook() : owner->restore_hook();
    Strings steps;
    if (!owner->units().empty()) steps.push_back((vacating ? "stops " : "starts ") + join(owner->units(), ", "));
    if (!hook.empty()) steps.insert(vacating ? steps.begin() : steps.end(), "runs the hook " + hook);
    if (!steps.empty()) by_work[join(steps, ", then ")].insert(name);
  }
  for (const auto& [work, nodes] : by_work) decision.answer.add_details(hostlist_of(nodes) + ": " + work);
}

void list_awaited_jobs(Decision& decision, const Situation& situation, const NameSet& names) {
  NameSet out = names;
  std::erase_if(out, [&](const auto& name) { return !situation.may_have_jobs(*situation.state.machine(name)); });
  if (const Watch* watch = situation.watch()) {
    decision.list_jobs(watch->jobs_on(out));
  } else {
    decision.warn_of(out, "the head cannot say which jobs run there; any that do are waited for");
  }
}

NameSet absent(const Situation& situation, NameSet names) {
  std::erase_if(names, [&](const std::string& name) { return situation.presence(name).connected; });
  return names;
}

}  // namespace sublet::controller
