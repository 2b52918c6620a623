#include "agent/probe/probe.h"
#include "agent/runtime/passes.h"
#include "common/base/messages.h"
#include "common/slurm/hardware.h"
#include "common/sys/interfaces.h"

namespace sublet::agent {
namespace {

Result<std::string> address_of(const View& view) {
  return choose_address(view.assignment->network().cidr(), view.link_address, sys::local_addresses());
}

std::optional<v1::Hold> shrinkage(const View& view, const Probe& probe) {
  const v1::NodeSection& node = view.assignment->node();
  if (!node.has_hardware() || !probe.hardware || !probe.from_slurmd) return std::nullopt;
  const slurm::HardwareChange change = slurm::compare_hardware(node.hardware(), *probe.hardware);
  if (change.kind != slurm::HardwareChange::shrunk) return std::nullopt;
  return admin_hold("hardware_shrunk", blocks::kJobs, change.description,
                    fmt::format("repair it, or reclaim the node and run `sublet nodes accept {}`", view.node_name));
}

}  // namespace

std::string HealthPass::inputs(const View& view) {
  // A new assignment is worth a new probe only if that could lift a hold.
  const v1::Assignment& assignment = *view.assignment;
  const std::string stamp = view.report.machine().holds().empty() ? "" : assignment.stamp().SerializeAsString();
  return fmt::format("{} {} {} {} {}", view.installed.node, view.advice.holds_size(), assignment.network().cidr(),
                     stamp, assignment.node().hardware().SerializeAsString());
}

void HealthPass::note_address(View& view) {
  view.report.mutable_machine()->set_hostname(sys::short_hostname());
  view.report.mutable_machine()->set_address(address_of(view).value_or(""));
}

Duration HealthPass::operator()() {
  const v1::Stamp stamp = board_.read().assignment->stamp();
  Probe probe = probe_machine("/", sys::run);
  bool troubled = false;
  board_.update([&](View& view) {
    if (const auto hold = shrinkage(view, probe)) probe.holds.push_back(*hold);
    if (const auto address = address_of(view); !address) {
      probe.holds.push_back(admin_hold(address.error().code, blocks::kSetup, address.error().message,
                                       "give it one, or correct network.cidr"));
    }
    note_address(view);
    v1::MachineReport& machine = *view.report.mutable_machine();
    log_changes(machine.holds(), probe.holds);
    *machine.mutable_holds() = {probe.holds.begin(), probe.holds.end()};
    machine.clear_hardware();
    if (probe.hardware) *machine.mutable_hardware() = *probe.hardware;
    machine.set_hardware_from_slurmd(probe.from_slurmd);
    *machine.mutable_cgroups() = probe.cgroups;
    view.probed = true;
    *view.report.mutable_probed_for() = stamp;
    // This alone makes the report go out again, so that the controller keeps measuring the clock.
    *view.report.mutable_sent_at() = to_timestamp(Clock::now());
    troubled = !probe.holds.empty() || !view.advice.holds().empty();
  });
  return troubled ? 5s : 60s;
}

}  // namespace sublet::agent
