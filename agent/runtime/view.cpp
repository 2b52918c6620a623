#include "agent/runtime/view.h"

#include <algorithm>

#include "agent/features/slurmd.h"
#include "agent/model/drains.h"
#include "common/sys/interfaces.h"

namespace sublet::agent {

Roles roles_of(const View& view) {
  return {.head = view.assignment->head().enabled() || view.head_active,
          .node = view.assignment->node().enabled() || view.report.handover().phase() != v1::PHASE_NONE,
          .login = view.assignment->login().enabled()};
}

Wanted wanted_of(const View& view) {
  const v1::Assignment& assignment = *view.assignment;
  Wanted wanted{.node_name = view.node_name,
                .is_node = assignment.node().enabled(),
                .listed = assignment.node().listed(),
                .owner = assignment.owner().owner(),
                .end_jobs = assignment.cluster().end_jobs(),
                .slurmd_options = slurmd_options(view.node_name, assignment)};
  if (assignment.loan().has_loan()) wanted.loan = assignment.loan().loan();
  for (const auto* holds : {&view.report.machine().holds(), &view.advice.holds()}) {
    wanted.holds.insert(wanted.holds.end(), holds->begin(), holds->end());
  }
  const bool devices_missing = std::ranges::count(wanted.holds, "gpu_device_missing", &v1::Hold::code) > 0;
  wanted.machine_ready = view.installed.node && view.probed && !devices_missing;
  return wanted;
}

bool head_sees_it_right(const View& view) {
  if (!view.advice.has_slurm()) return false;
  const Service service = service_of(view.advice.slurm(), true);
  const bool lent = view.report.handover().phase() == v1::PHASE_LENT;
  return service == Service::withheld || service == (lent ? Service::in_service : Service::drained);
}

Result<std::string> choose_address(const std::string& cidr, const std::string& link_address, const Strings& local) {
  Strings candidates = local;
  std::ranges::stable_partition(candidates, [&](const std::string& address) { return address == link_address; });
  if (!cidr.empty()) {
    const sys::Cidr network = TRY(sys::parse_cidr(cidr));
    std::erase_if(candidates, [&](const std::string& address) { return !network.contains(address); });
  }
  if (!candidates.empty()) return candidates.front();
  return fail("no_address", "this machine has no IPv4 address{}", cidr.empty() ? " but loopback" : " in " + cidr);
}

}  // namespace sublet::agent
