// nodes maintain and nodes release, and what root orders on a machine itself.
#include "controller/model/holds.h"
#include "test/controller/world.h"

namespace sublet::test {
namespace {

TEST_CASE_METHOD(Cluster, "maintenance names the jobs that it waits for, keeps the loan, and is safe to repeat") {
  lend("gpu01");
  v1::Report head = head_report();
  add_job(head, "7", "gpu01");
  hear("head", head);
  const Decision decision = run(Maintain{"gpu[01-02]"}, "driver 580");
  CHECK(decision.answer.jobs(0).id() == "7");
  CHECK(sublet::join(decision.answer.details(), "\n") == "gpu02: stops vllm.service");
  CHECK(machine("gpu01").maintenance().note() == "driver 580");
  CHECK_FALSE(run(Maintain{"gpu[01-02]"}).answer.changed());

  CHECK_THAT(sublet::join(run(Release{"gpu[01-02]"}).answer.details(), "\n"),
             Contains("gpu01: is on loan") && Contains("gpu02: starts vllm.service"));
  CHECK(state.loan("gpu01"));
  CHECK_FALSE(run(Release{"gpu01"}).answer.changed());
}

TEST_CASE_METHOD(Cluster, "a maintenance whose vacate failed is begun afresh when asked for again") {
  run(Maintain{"gpu01"});
  const std::string failed = machine("gpu01").maintenance().id();
  v1::Report latest = report("gpu01");
  latest.mutable_handover()->set_failed_loan_id(failed);
  hear("gpu01", latest);
  run(Maintain{"gpu01"});
  CHECK(machine("gpu01").maintenance().id() != failed);
}

TEST_CASE_METHOD(Cluster, "nothing but a release or force starts the owner of a node in maintenance") {
  run(Maintain{"gpu01"});
  hear("gpu01", report("gpu01", v1::PHASE_MAINTENANCE));
  for (const Command& command :
       {Command(Off{}), Command(Setup{setup_request("gpu02")}), Command(RemoveMachines{"gpu01"})}) {
    CHECK(refusal(attempt(command)).code == "nodes_maintained");
  }
  CHECK_THAT(warnings_of(run(Lend{"gpu01"})), Contains("nodes release"));
  CHECK_THAT(warnings_of(run(Reclaim{"gpu01"})), Contains("nodes release"));
  CHECK_THAT(warnings_of(run(Off{.force = true})), Contains("gpu01: its maintenance ends"));
  CHECK_FALSE(machine("gpu01").has_maintenance());
}

TEST_CASE_METHOD(Cluster, "a machine that died in maintenance takes its loan with it when it is removed") {
  lend("gpu01");
  run(Maintain{"gpu01"});
  hear("gpu01", report("gpu01", v1::PHASE_MAINTENANCE));
  lose("gpu01");
  run(RemoveMachines{"gpu01"});
  CHECK(state.loans.empty());
}

TEST_CASE_METHOD(Cluster, "changed hardware can be accepted in maintenance, though the node is on loan") {
  lend("gpu01");
  run(Maintain{"gpu01"});
  v1::Report smaller = report("gpu01", v1::PHASE_RECLAIMING);
  *smaller.mutable_machine()->mutable_hardware() = hardware_with(1);
  hear("gpu01", smaller);
  CHECK(refusal(attempt(AcceptHardware{"gpu01"})).code == "nodes_lent");
  smaller.mutable_handover()->set_phase(v1::PHASE_MAINTENANCE);
  hear("gpu01", smaller);
  run(AcceptHardware{"gpu01"});
  CHECK(machine("gpu01").hardware().gpus_size() == 1);
}

TEST_CASE_METHOD(Cluster, "an agent too old for maintenance or the health hook is refused or held") {
  CHECK(refusal(attempt(Maintain{"gpu03"})).code == "not_a_node");
  live.machines["gpu01"].capabilities.clear();
  CHECK(refusal(attempt(Maintain{"gpu01"})).code == "agent_too_old");
  CHECK(all_holds(situation(), "gpu01").empty());
  run(SetSetting{"health.hook", "check-node"});
  CHECK(all_holds(situation(), "gpu01").at(0).code() == "agent_too_old");
  CHECK(all_holds(situation(), "gpu02").empty());
}

TEST_CASE_METHOD(Cluster, "a loan ended on the machine stays ended, and a later one is not taken for it") {
  lend("gpu01");
  v1::Report latest = report("gpu01", v1::PHASE_RECLAIMING);
  latest.mutable_handover()->set_ended_loan_id(state.loan("gpu01")->id());
  hear("gpu01", latest);
  CHECK_FALSE(state.loan("gpu01"));
  run(Lend{"gpu01"});
  hear("gpu01", latest);
  CHECK(state.loan("gpu01"));
}

TEST_CASE_METHOD(Cluster, "a machine that leaves is forgotten only once it is no node any more") {
  lend("gpu01");
  v1::Report latest = report("gpu01", v1::PHASE_RECLAIMING);
  latest.mutable_handover()->set_leaving(true);
  hear("gpu01", latest);
  CHECK_FALSE(state.loan("gpu01"));
  CHECK(machine("gpu01").has_hardware());
  latest.mutable_handover()->set_phase(v1::PHASE_NONE);
  hear("gpu01", latest);
  CHECK(state.removed_ids.contains("id-gpu01"));
  CHECK(state.settings.slurm().nodes() == "gpu02");

  v1::Report head = head_report();
  head.mutable_handover()->set_leaving(true);
  hear("head", head);
  CHECK(state.machine("head"));
}

}  // namespace
}  // namespace sublet::test
