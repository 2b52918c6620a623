#include <catch2/catch.hpp>
#include <random>

#include "test/agent/handover/model_node.h"

namespace sublet::agent {
namespace {

class Storm {
 public:
  explicit Storm(unsigned seed) : random_(seed) {
    node.wanted.owner.set_vacate_hook("move-off");
    node.between_steps = [this] {
      if (node.both_tenants_run()) overlapped = true;
      if (node.phase() == v1::PHASE_MAINTENANCE && (node.owner_runs || !node.job_processes.empty())) overlapped = true;
      if (one_in(6)) disturb();
    };
  }

  void blow() {
    if (one_in(5)) node.lend(std::to_string(random_()));
    if (one_in(10)) node.reclaim();
    if (one_in(20)) node.maintain(std::to_string(random_()));
    if (one_in(5)) node.release();
    for (int events = 0; events < 4; ++events) move_on();
    try {
      node.now += std::min<Duration>(node.pass().recheck, 20s) * (one_in(10) ? 100 : 1);
    } catch (const Crash&) {
      node.restart_agent();
    }
  }

  void calm() {
    node.between_steps = [this] {
      if (node.hook.status == HookRun::Status::running) node.hook.status = HookRun::Status::succeeded;
    };
    node.slurmctld_answers = true;
    node.stranger_on_gpu = false;
    node.queued_jobs = node.job_processes = {};
  }

  ModelNode node;
  bool overlapped = false;
  int jobs_run = 0;

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }

  void disturb() {
    if (one_in(40)) {
      node.reboot();
      throw Crash();
    }
    if (one_in(10)) throw Crash();
    move_on();
  }

  void move_on() {
    const std::string job = std::to_string(random_() % 3);
    switch (random_() % 10) {
      case 0: node.slurmctld_answers = !one_in(3); break;
      case 1: node.set_slurm("idle"); break;       // A manual resume, or a lost drain.
      case 2: node.queued_jobs.erase(job); break;  // Slurm forgets a job whose processes live on.
      case 3: node.finish(job); break;
      case 4: node.owner_runs = node.owner_runs || !node.barred; break;  // Someone starts the owner's unit.
      case 5: node.stranger_on_gpu = one_in(4); break;
      case 6:
        if (node.hook.status != HookRun::Status::running) break;
        node.hook.status = one_in(5) ? HookRun::Status::failed : HookRun::Status::succeeded;
        break;
      default: jobs_run += node.submit(job) ? 1 : 0;
    }
  }

  std::mt19937 random_;
};

}  // namespace

TEST_CASE("under crashes, reboots and lost drains the two tenants never overlap, and all settles afterwards") {
  int jobs_run = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Storm storm(seed);
    for (int pass = 0; pass < 150; ++pass) storm.blow();
    REQUIRE_FALSE(storm.overlapped);
    REQUIRE_FALSE(includes(storm.node.performed, Action::cancel_jobs));
    REQUIRE_FALSE(includes(storm.node.performed, Action::kill_jobs));
    jobs_run += storm.jobs_run;

    storm.calm();
    storm.node.reclaim();
    storm.node.release();
    REQUIRE(storm.node.settle().settled);
    REQUIRE(storm.node.owner_runs);
    storm.node.lend("last");
    REQUIRE(storm.node.settle().settled);
    REQUIRE(storm.node.submit("9"));
  }
  CHECK(jobs_run > 1000);  // Or the storm proves nothing.
}

}  // namespace sublet::agent
