#include <catch2/catch.hpp>

#include "common/base/messages.h"
#include "test/agent/handover/model_node.h"

namespace sublet::agent {
namespace {

using Catch::Contains;

struct OwnedNode {
  OwnedNode() { node.settle(); }

  void let_hooks_end(HookRun::Status status) {
    node.between_steps = [this, status] {
      if (node.hook.status == HookRun::Status::running) node.hook.status = status;
    };
  }

  void check_neither_tenant() {
    CHECK(node.settle(20min).settled);
    CHECK(node.phase() == v1::PHASE_MAINTENANCE);
    CHECK_FALSE(node.owner_runs);
    CHECK(node.barred);
    CHECK_FALSE(node.gate_open);
  }

  ModelNode node;
};

}  // namespace

TEST_CASE_METHOD(OwnedNode, "maintenance vacates the owner, and needs neither Slurm nor healthy GPUs") {
  node.wanted.owner.set_vacate_hook("move-off");
  let_hooks_end(HookRun::Status::succeeded);
  node.slurmctld_answers = node.wanted.machine_ready = false;
  node.wanted.holds = {admin_hold("gpu_driver_mismatch", blocks::kJobs, "upgraded", "reboot")};
  node.maintain();
  check_neither_tenant();
  CHECK(node.hooks_run == Strings{"move-off"});
  node.slurmctld_answers = true;
  node.settle();
  CHECK(node.slurm.reason() == "sublet: in maintenance");

  node.release();
  node.settle();
  CHECK(node.phase() == v1::PHASE_OWNED);
  CHECK(node.owner_runs);
  CHECK(node.slurm.reason() == "sublet: not lent");
}

TEST_CASE("a node that could never finish joining can be maintained") {
  ModelNode node;
  node.wanted.listed = node.wanted.machine_ready = false;
  node.settle();
  node.maintain();
  CHECK(node.settle().settled);
  CHECK(node.phase() == v1::PHASE_MAINTENANCE);
  CHECK_FALSE(node.owner_runs);
  CHECK_FALSE(node.slurmd_runs);
}

TEST_CASE_METHOD(OwnedNode, "a failed vacate for maintenance restores the owner, and says so with Slurm away too") {
  node.slurmctld_answers = GENERATE(true, false);
  node.stranger_on_gpu = true;
  node.lend();
  node.maintain("first");
  const Outcome outcome = node.settle();
  CHECK(node.phase() == v1::PHASE_OWNED);
  CHECK(node.owner_runs);
  CHECK(node.saved.failed_vacate().loan_id() == "first");
  REQUIRE(hold_of(outcome) == "vacate_failed");
  CHECK_THAT(outcome.holds.front().remedy(), Contains("sublet nodes maintain gpu01"));
  node.stranger_on_gpu = false;
  node.maintain("second");
  check_neither_tenant();
}

TEST_CASE_METHOD(OwnedNode, "maintenance of a lent node waits for its jobs, and the owner never starts") {
  node.lend();
  node.settle();
  REQUIRE(node.submit("1"));
  node.performed.clear();
  node.maintain();
  node.settle();
  CHECK(node.phase() == v1::PHASE_RECLAIMING);
  CHECK(node.slurm.reason() == "sublet: in maintenance");
  node.finish("1");
  check_neither_tenant();

  node.release();
  node.stranger_on_gpu = true;
  node.settle(30s);
  CHECK_FALSE(node.gate_open);
  node.stranger_on_gpu = false;
  node.settle();
  CHECK(node.submit("2"));
  CHECK_FALSE(includes(node.performed, Action::unbar_owner));
}

TEST_CASE_METHOD(OwnedNode, "maintenance outlives a reboot and a lifted drain, even if the hook now fails") {
  node.wanted.owner.set_vacate_hook("move-off");
  let_hooks_end(HookRun::Status::succeeded);
  node.maintain();
  node.settle();
  const bool fails = GENERATE(false, true);
  let_hooks_end(fails ? HookRun::Status::failed : HookRun::Status::succeeded);
  node.reboot();
  node.set_slurm("idle");
  node.stranger_on_gpu = true;  // The administrator tries the new driver.
  check_neither_tenant();
  CHECK(node.hooks_run.size() >= 2);
  CHECK(node.slurm.reason() == "sublet: in maintenance");
  CHECK(hold_of(node.pass()) == (fails ? "vacate_hook_failed" : ""));
}

TEST_CASE_METHOD(OwnedNode, "a released node with a loan waits for its checks, and goes to its owner if it is unfit") {
  node.lend();
  node.maintain();
  node.settle();
  node.release();
  node.wanted.checks_pending = true;
  node.settle(30s);
  REQUIRE(node.phase() == v1::PHASE_MAINTENANCE);
  v1::Phase expected = v1::PHASE_OWNED;
  SECTION("they pass") {
    node.wanted.checks_pending = false;
    expected = v1::PHASE_LENT;
  }
  SECTION("they fail") {
    node.wanted.checks_pending = false;
    node.wanted.holds = {admin_hold("gpu_probe_failed", blocks::kJobs, "no driver", "install it")};
  }
  SECTION("they never end") {}
  node.settle();
  CHECK(node.phase() == expected);
}

TEST_CASE_METHOD(OwnedNode, "a vacate that began for maintenance does not lend an unfit node") {
  node.wanted.holds = {admin_hold("gpu_probe_failed", blocks::kJobs, "no driver", "install it")};
  node.owner_stops = false;
  node.lend();
  node.maintain();
  node.settle(5s);
  REQUIRE(node.phase() == v1::PHASE_VACATING);
  node.release();
  node.owner_stops = true;
  if (GENERATE(false, true)) node.reboot();
  node.settle();
  CHECK(node.phase() == v1::PHASE_OWNED);
  CHECK(node.owner_runs);
}

TEST_CASE_METHOD(OwnedNode, "a node in maintenance that stops being a node goes back to its owner") {
  node.maintain();
  node.settle();
  node.wanted.is_node = false;
  CHECK(node.settle().settled);
  CHECK(node.phase() == v1::PHASE_NONE);
  CHECK(node.owner_runs);
}

}  // namespace sublet::agent
