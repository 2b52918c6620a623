// sublet-gate: run by slurmd, as root, as both Prolog and Epilog.
#include <syslog.h>

#include <cstdio>
#include <cstdlib>

#include "agent/gate/gate.h"

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void report(const sublet::Error& error) {
  std::fprintf(stderr, "sublet-gate: %s\n", error.message.c_str());
  syslog(LOG_DAEMON | LOG_WARNING, "%s", error.message.c_str());
}

}  // namespace

int main() {
  using namespace sublet::agent;
  const std::string context = variable("SLURM_SCRIPT_CONTEXT");
  if (context != "prolog_slurmd" && context != "epilog_slurmd") {
    std::fputs("sublet-gate is Slurm's Prolog and Epilog on a node that Sublet keeps. Only slurmd runs it.\n", stderr);
    return 2;
  }
  const Gate gate("/", read_boot_id().value_or(""));
  const std::string job_id = variable("SLURM_JOB_ID");
  const bool is_prolog = context == "prolog_slurmd";
  const sublet::Result<> done = is_prolog ? gate.admit(job_id) : gate.close_admission(job_id);
  if (!done) report(done.error());
  // A failed Epilog would drain the node for nothing: the agent closes the admission from squeue instead.
  return done || !is_prolog ? 0 : 1;
}
