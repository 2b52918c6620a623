// How every command that edits the settings does so, so that none gets round the guards of another.
// `nodes remove` alone has its own, which are stricter.
#pragma once

#include "controller/model/decide.h"

namespace sublet::controller {

enum class Force { no, yes };

// The new settings and all that follows from them: ended loans, kept state, warnings, and the jobs concerned.
// The caller adds the summary and its history entry. The delta is empty if `next` says what the settings say now.
Result<Decision> change_settings(const Situation& situation, const v1::Settings& next, const Occasion& occasion,
                                 Force force = Force::no);

// The machines that have a loan, or are not yet back with their owners.
NameSet machines_out(const Situation& situation);

// Slurm fails a pending job that asked by name for a node that it no longer has.
void warn_of_pending_jobs(Decision& decision, const Situation& situation, const NameSet& leaving);

// Records that the jobs on the machines that are out are to be ended, and lists them.
void end_jobs(Decision& decision, const Situation& situation);

// Adds to the delta what new settings make untrue of the kept state.
void update_kept_state(Delta& delta, const Situation& situation, const Layout& after);

// Its owner stays, for the machine that takes its name. Fails if the rest would not be valid.
Result<v1::Settings> settings_without(v1::Settings settings, const NameSet& names);

}  // namespace sublet::controller
