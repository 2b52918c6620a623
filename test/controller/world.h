// A controller's state and live view as plain values, moved on by the pure functions alone.
#pragma once

#include "controller/model/decide.h"
#include "controller/model/observe.h"
#include "controller/model/roles.h"
#include "test/controller/reports.h"
#include "test/support/results.h"

namespace sublet::test {

using namespace controller;
using Catch::Contains;

struct World {
  State state;
  Live live{.patient = false};
  int ids = 0;

  World() {
    state.stamp.set_epoch(1);
    state.secrets.set_munge_key("the munge key");
  }

  Situation situation() const { return {state, live}; }
  const v1::MachineRecord& machine(const std::string& name) const { return state.machines.at(name); }
  Occasion occasion(const std::string& note = "") { return {"ana", note, kNow, fmt::format("id{}", ++ids)}; }

  Result<Decision> attempt(const Command& command) { return decide(situation(), command, occasion()); }

  Decision run(const Command& command, const std::string& note = "") {
    Decision decision = must(decide(situation(), command, occasion(note)));
    if (!decision.delta.empty()) state.apply(decision.delta);
    for (const auto& [name, record] : state.machines) tell(name);
    return decision;
  }

  void join(const std::string& name) {
    v1::MachineRecord record;
    record.set_name(name);
    record.set_id("id-" + name);
    record.set_key_fingerprint("key-" + name);
    state.apply({.machines = {{name, record}}});
    v1::Hello hello;
    for (const auto* capability : {"maintenance", "health_hook"}) hello.add_capabilities(capability);
    live.machines[name].note_hello(hello, kNow);
    tell(name);
  }

  // Notes as sent as much of an assignment as the model reads.
  void tell(const std::string& name) {
    if (!live.machines[name].connected) return;
    v1::Assignment assignment;
    *assignment.mutable_stamp() = state.stamp;
    assignment.mutable_node()->set_enabled(state.layout.enabled && is_named(state.layout, machine(name)));
    if (const auto* loan = state.loan(name)) *assignment.mutable_loan()->mutable_loan() = *loan;
    live.machines[name].note_sent(assignment);
  }

  v1::Report report(const std::string& name, v1::Phase phase = v1::PHASE_OWNED) const {
    return settled_report(name, phase, live.machines.at(name).sent->stamp);
  }

  // The head's, with both nodes drained and no job.
  v1::Report head_report() const {
    v1::Report head = report("head", v1::PHASE_NONE);
    add_row(head, "gpu01", "idle+drain");
    add_row(head, "gpu02", "idle+drain");
    return head;
  }

  // Returns whether it changed what is kept.
  bool hear(const std::string& name, const v1::Report& latest) {
    live.machines[name].note_report(latest, name == state.layout.head, kNow);
    const Delta delta = observe(situation(), machine(name));
    if (!delta.empty()) state.apply(delta);
    return !delta.empty();
  }

  void lend(const std::string& name) {
    run(Lend{name});
    hear(name, report(name, v1::PHASE_LENT));
  }

  void lose(const std::string& name) { live.machines[name].note_gone(); }
};

// A head and two owned nodes that slurmctld has loaded. gpu03 has joined, and has no part.
struct Cluster : World {
  Cluster() {
    for (const auto* name : {"head", "gpu01", "gpu02", "gpu03"}) join(name);
    run(ApplySettings{"owners: {serving: {nodes: 'gpu[01-03]', units: [vllm.service]}}"});
    run(Setup{setup_request("gpu[01-02]")});
    hear("head", head_report());
    for (const auto* name : {"gpu01", "gpu02"}) {
      hear(name, report(name));
      state.machines[name].set_listed(true);
    }
    hear("gpu03", report("gpu03", v1::PHASE_NONE));
    state.cluster.set_has_run(true);
  }
};

inline std::string warnings_of(const Decision& decision) { return join(decision.answer.warnings(), "\n"); }

}  // namespace sublet::test
