#include "agent/handover/situation.h"

#include "common/base/messages.h"

namespace sublet::agent {

v1::Owner owner_concerned(const v1::HandoverState& state, const Wanted& wanted) {
  if (!state.has_owner()) return state.phase() == v1::PHASE_OWNED ? wanted.owner : v1::Owner();
  // The same owner's hooks and URL can be corrected midway. Another's are no way to give the first its machine back.
  const v1::Owner& vacated = state.owner();
  v1::Owner owner = vacated.name().empty() || vacated.name() == wanted.owner.name() ? wanted.owner : vacated;
  *owner.mutable_units() = vacated.units();
  for (const std::string& unit : wanted.owner.units()) {
    if (!includes(owner.units(), unit)) owner.add_units(unit);
  }
  return owner;
}

std::string hook_run_id(const v1::HandoverState& state) {
  return fmt::format("{} {}.{:09}", phase_name(state.phase()), state.attempt_at().seconds(),
                     state.attempt_at().nanos());
}

}  // namespace sublet::agent
