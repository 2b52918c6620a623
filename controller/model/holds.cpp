#include "controller/model/holds.h"

#include "common/base/messages.h"
#include "common/slurm/hardware.h"
#include "controller/model/observe.h"
#include "controller/model/recovery.h"
#include "controller/model/roles.h"

namespace sublet::controller {
namespace {

v1::Hold not_joined(std::string_view name) {
  return passing_hold("not_joined", blocks::kSetup, fmt::format("{} is named in the settings but has not joined", name),
                      "run the command that `sublet join-token create` prints on it, or correct the name");
}

v1::Hold agent_away(std::string_view name) {
  return passing_hold("agent_away", blocks::kLending, fmt::format("the agent on {} is not connected", name),
                      "check that the machine is up, and `systemctl status sublet-agent` there");
}

v1::Hold withheld(const v1::MachineRecord& machine) {
  constexpr std::string_view kRemedy = "see what `sublet recover` reports, then run it with --confirm";
  if (!awaits_confirmation(machine)) {
    return admin_hold("recovering", blocks::kSetup, "the store has lost writes, so no machine is told anything",
                      kRemedy);
  }
  const v1::Stamp& stamp = machine.witness().stamp();
  return admin_hold("stamp_from_future", blocks::kSetup,
                    fmt::format("{} holds changes that the store has lost (epoch {}, revision {}), and is told nothing",
                                machine.name(), stamp.epoch(), stamp.revision()),
                    kRemedy);
}

v1::Hold agent_too_old(std::string_view name, std::string_view what, std::string_view blocked) {
  return admin_hold("agent_too_old", blocked, fmt::format("the agent on {} is too old for {}", name, what),
                    "upgrade sublet-agent there");
}

v1::Hold leaving(std::string_view name) {
  return passing_hold("leaving", blocks::kLending, fmt::format("`sublet-agent leave` was run on {}", name));
}

v1::Hold invalid_report(std::string_view name, std::string_view error) {
  return admin_hold("invalid_report", blocks::kLending, fmt::format("the report from {} is ignored: {}", name, error),
                    "correct that on the machine; `sublet-agent probe` shows its hardware");
}

v1::Hold clock_skew(std::string_view name, Duration skew) {
  return admin_hold("clock_skew", blocks::kLending,
                    fmt::format("the clock on {} is {} {} the controller's, and munge needs clocks that agree", name,
                                format_duration(std::chrono::abs(skew)), skew > 0s ? "ahead of" : "behind"),
                    "keep both machines' time with NTP");
}

std::optional<v1::Hold> hardware_changed(const v1::MachineRecord& machine, const Presence& presence) {
  const v1::Hardware* reported = reported_hardware(presence);
  if (!reported || !machine.has_hardware()) return std::nullopt;
  const auto change = slurm::compare_hardware(machine.hardware(), *reported);
  if (change.kind != slurm::HardwareChange::changed) return std::nullopt;
  return passing_hold("hardware_changed", blocks::kNothing,
                      fmt::format("the hardware of {} has changed ({}); slurm.conf follows once the node is owned",
                                  machine.name(), change.description));
}

Holds controller_holds(const Situation& situation, std::string_view name) {
  const auto* machine = situation.state.machine(name);
  const Presence& presence = situation.presence(name);
  if (!machine) return {not_joined(name)};
  Holds holds = presence.connected ? advised_holds(situation, *machine) : Holds{agent_away(name)};
  if (is_withheld(situation, *machine)) holds.insert(holds.begin(), withheld(*machine));
  if (presence.said().handover().leaving()) holds.push_back(leaving(name));
  if (auto hold = hardware_changed(*machine, presence)) holds.push_back(std::move(*hold));
  return holds;
}

template <typename Range>
void add_new(Holds& holds, const Range& more) {
  for (const v1::Hold& hold : more) {
    const auto repeats = [&](const v1::Hold& old) {
      return old.code() == hold.code() && old.message() == hold.message();
    };
    if (std::ranges::none_of(holds, repeats)) holds.push_back(hold);
  }
}

Holds gather(const Situation& situation, std::string_view name, bool current_only) {
  const Presence& presence = situation.presence(name);
  const v1::Report& report = presence.said();
  Holds holds = controller_holds(situation, name);
  if (!current_only || presence.is_current(report.probed_for())) add_new(holds, report.machine().holds());
  for (const auto* lane : {&report.host().progress(), &report.head().progress(), &report.handover().progress()}) {
    if (!current_only || presence.is_current(*lane)) add_new(holds, lane->holds());
  }
  std::ranges::stable_partition(holds, [](const v1::Hold& hold) { return !hold.blocks().empty(); });
  return holds;
}

}  // namespace

Holds advised_holds(const Situation& situation, const v1::MachineRecord& machine) {
  const State& state = situation.state;
  const std::string& name = machine.name();
  const Presence& presence = situation.presence(name);
  Holds holds;
  if (machine.has_maintenance() && presence.lacks(capabilities::kMaintenance)) {
    holds.push_back(agent_too_old(name, "maintenance", blocks::kJobs));
  }
  const bool is_checked = !state.settings.health().hook().empty() && is_named(state.layout, machine);
  if (is_checked && presence.lacks(capabilities::kHealthHook)) {
    holds.push_back(agent_too_old(name, "the health hook", blocks::kLending));
  }
  if (!presence.report_error.empty()) holds.push_back(invalid_report(name, presence.report_error));
  if (presence.skew != 0s) holds.push_back(clock_skew(name, presence.skew));
  return holds;
}

Holds all_holds(const Situation& situation, std::string_view name) { return gather(situation, name, false); }

Holds current_holds(const Situation& situation, std::string_view name) { return gather(situation, name, true); }

}  // namespace sublet::controller
