#include "agent/handover/hooks.h"

#include <sys/stat.h>

#include "test/support/results.h"
#include "test/support/scratch_dir.h"

namespace sublet::agent {

TEST_CASE("a hook runs only if nobody else could have written it") {
  const test::ScratchDir hooks;
  const sys::Path hook = hooks.write("move-off", "#!/bin/sh\n");
  const auto usable = [&](mode_t file, mode_t directory, uid_t trusted) {
    ::chmod(hook.c_str(), file);
    ::chmod(hooks.path().c_str(), directory);
    return check_hook(hooks.path(), "move-off", trusted).has_value();
  };
  CHECK(usable(0755, 0755, ::geteuid()));
  CHECK_FALSE(usable(0644, 0755, ::geteuid()));
  CHECK_FALSE(usable(0775, 0755, ::geteuid()));
  CHECK_FALSE(usable(0755, 0757, ::geteuid()));
  CHECK_FALSE(usable(0755, 0755, ::geteuid() + 1));
  CHECK(test::refusal(check_hook(hooks.path(), "absent")).code == "not_found");
}

TEST_CASE("a hook that systemd has only queued counts as running") {
  Unit unit{.active_state = "inactive", .description = "Sublet hook: vacating 1", .has_job = true};
  CHECK(hook_run_of(unit).status == HookRun::Status::running);
  CHECK(hook_run_of(unit).id == "vacating 1");
}

}  // namespace sublet::agent
