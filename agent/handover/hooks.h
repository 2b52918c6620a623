// The owners' hooks: programs that root has put in /etc/sublet/hooks, run one at a time in a transient unit.
#pragma once

#include "agent/handover/situation.h"
#include "agent/system/systemd.h"

namespace sublet::agent {

inline constexpr const char* kHookUnit = "sublet-hook.service";

// Whether the hook is a program that only `trusted` can have put there or changed.
Result<> check_hook(const sys::Path& directory, const std::string& name, uid_t trusted = 0);

HookRun hook_run_of(const Unit& unit);

// `environment` is "KEY=value". The unit stays after the hook has ended, to hold its result.
Result<> start_hook(const Systemd& systemd, const sys::Path& program, const std::string& run_id,
                    const Strings& environment);
// Stops a hook's unit, if it is there, and frees its name.
Result<> forget_unit(const Systemd& systemd, const char* unit);

}  // namespace sublet::agent
