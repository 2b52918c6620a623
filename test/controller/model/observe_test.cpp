#include "common/base/messages.h"
#include "controller/model/holds.h"
#include "test/controller/world.h"

namespace sublet::test {
namespace {

v1::Hardware& hardware_of(v1::Report& report) { return *report.mutable_machine()->mutable_hardware(); }

TEST_CASE_METHOD(Cluster, "hardware is kept only for a named node, and only as slurmd sees it") {
  CHECK_FALSE(machine("gpu03").has_hardware());
  run(Setup{setup_request("gpu[01-03]")});
  v1::Report kernels_view = report("gpu03", v1::PHASE_JOINING);
  kernels_view.mutable_machine()->set_hardware_from_slurmd(false);
  hear("gpu03", kernels_view);
  CHECK_FALSE(machine("gpu03").has_hardware());
  hear("gpu03", report("gpu03", v1::PHASE_JOINING));
  CHECK(machine("gpu03").hardware().gpus_size() == 2);
  CHECK_FALSE(machine("gpu03").listed());
}

TEST_CASE_METHOD(Cluster, "an empty report erases nothing") {
  CHECK_FALSE(hear("gpu01", {}));
  CHECK_FALSE(hear("head", {}));
}

TEST_CASE_METHOD(Cluster, "drift, a lost GPU and a failed probe leave the kept hardware as it is") {
  v1::Report latest = report("gpu01");
  SECTION("memory falls by 1 MiB") { set_memory(hardware_of(latest), 257'599); }
  SECTION("a GPU falls off the bus") { hardware_of(latest).mutable_gpus()->RemoveLast(); }
  SECTION("all GPUs do") { hardware_of(latest).clear_gpus(); }
  SECTION("the driver no longer matches its library") { latest.mutable_machine()->clear_hardware(); }
  CHECK_FALSE(hear("gpu01", latest));
  CHECK(live.machines["gpu01"].report);
}

TEST_CASE_METHOD(Cluster, "new hardware is adopted only once the node is back with its owner") {
  const auto grown = [&](v1::Phase phase) {
    v1::Report latest = report("gpu01", phase);
    hardware_of(latest) = hardware_with(4);
    return latest;
  };
  run(Lend{"gpu01"});
  hear("gpu01", grown(v1::PHASE_OWNED));
  hear("gpu01", grown(v1::PHASE_LENT));
  run(Reclaim{"gpu01"});
  hear("gpu01", grown(v1::PHASE_RECLAIMING));
  CHECK(machine("gpu01").hardware().gpus_size() == 2);
  CHECK(all_holds(situation(), "gpu01").at(0).code() == "hardware_changed");

  hear("gpu01", grown(v1::PHASE_OWNED));
  CHECK(machine("gpu01").hardware().gpus_size() == 4);
  CHECK_FALSE(machine("gpu01").listed());
}

TEST_CASE_METHOD(Cluster, "shrunk hardware is accepted only on an owned node whose agent is there") {
  v1::Report shrunk = report("gpu01");
  hardware_of(shrunk) = hardware_with(1);
  hear("gpu01", shrunk);
  SECTION("owned") {
    CHECK_THAT(run(AcceptHardware{"gpu01"}).answer.details(0), Contains("/dev/nvidia1"));
    CHECK(machine("gpu01").hardware().gpus_size() == 1);
    CHECK_FALSE(machine("gpu01").listed());
    CHECK_FALSE(run(AcceptHardware{"gpu01"}).answer.changed());
  }
  SECTION("with a loan") {
    run(Lend{"gpu01"});
    CHECK(refusal(attempt(AcceptHardware{"gpu01"})).code == "nodes_lent");
  }
  SECTION("away") {
    lose("gpu01");
    CHECK(refusal(attempt(AcceptHardware{"gpu01"})).code == "hardware_unknown");
  }
}

TEST_CASE_METHOD(Cluster, "a node leaves slurm.conf only when it answers the assignment that ends its part") {
  const v1::Report before_being_told = report("gpu02", v1::PHASE_NONE);
  run(Setup{setup_request("gpu01")});
  hear("gpu02", before_being_told);
  hear("gpu02", report("gpu02", v1::PHASE_RESTORING));
  CHECK(machine("gpu02").has_hardware());
  CHECK(is_member(state.layout, machine("gpu02")));

  hear("gpu02", report("gpu02", v1::PHASE_NONE));
  CHECK_FALSE(machine("gpu02").has_hardware());
  CHECK_FALSE(is_member(state.layout, machine("gpu02")));
}

TEST_CASE_METHOD(Cluster, "with all_nodes the head is a node if it has GPUs, and stays one when they vanish") {
  run(Setup{setup_request("")});
  CHECK(hostlist_of(node_names(state.layout, state.machines)) == "gpu[01-03]");
  v1::Report head = head_report();
  head.mutable_machine()->set_hardware_from_slurmd(false);
  hardware_of(head) = hardware_with(1);
  hear("head", head);
  CHECK(is_named(state.layout, machine("head")));

  SECTION("the probe fails") { head.mutable_machine()->clear_hardware(); }
  SECTION("it finds none") { hardware_of(head).clear_gpus(); }
  hear("head", head);
  CHECK(is_named(state.layout, machine("head")));
}

TEST_CASE_METHOD(Cluster, "an invalid report changes nothing, and is a hold that names the field") {
  v1::Report bad = report("gpu01");
  bad.mutable_host()->set_slurm_uid(995);
  std::string field = "machine.hardware";
  SECTION("a GPU type") { hardware_of(bad).mutable_gpus(0)->set_type("h100\nProlog=/tmp/x"); }
  SECTION("a GPU file") { hardware_of(bad).mutable_gpus(0)->set_file("/dev/sda"); }
  SECTION("a partial topology") { hardware_of(bad).set_threads_per_core(1); }
  SECTION("the host name") {
    bad.mutable_machine()->set_hostname("a\nb");
    field = "machine.hostname";
  }
  SECTION("the address") {
    bad.mutable_machine()->set_address("10.0.0.1 State=DOWN");
    field = "machine.address";
  }
  SECTION("the version") {
    bad.mutable_host()->set_slurm_version("22.05.8\n");
    field = "host.slurm_version";
  }
  SECTION("too many holds") {
    for (int i = 0; i < 65; ++i) bad.mutable_host()->mutable_progress()->add_holds();
    field = "host.progress.holds";
  }
  CHECK_FALSE(hear("gpu01", bad));
  const v1::Hold hold = all_holds(situation(), "gpu01").at(0);
  CHECK(hold.code() == "invalid_report");
  CHECK_THAT(hold.message(), Contains(field));

  hear("gpu01", report("gpu01"));
  CHECK(all_holds(situation(), "gpu01").empty());
}

TEST_CASE_METHOD(Cluster, "free text is cleaned, and only the head speaks for jobs") {
  v1::Report latest = report("gpu01");
  latest.mutable_machine()->add_holds()->set_message("two\nlines\x1b[2J");
  add_job(latest, "7", "gpu02");
  hear("gpu01", latest);
  CHECK(all_holds(situation(), "gpu01").at(0).message() == "two lines [2J");
  CHECK(live.machines["gpu01"].watch == nullptr);
}

TEST_CASE_METHOD(Cluster, "a job whose nodes cannot be read makes the jobs unknown, not absent") {
  v1::Report head = head_report();
  add_job(head, "7", "gpu[01");
  hear("head", head);
  CHECK(situation().watch() == nullptr);
}

TEST_CASE_METHOD(Cluster, "a clock ten minutes behind blocks lending, with a figure that holds still") {
  const auto hear_at = [&](Duration offset) {
    v1::Report latest = report("gpu01");
    *latest.mutable_sent_at() = to_timestamp(kNow + offset);
    hear("gpu01", latest);
    return advised_holds(situation(), machine("gpu01"));
  };
  const v1::Hold hold = hear_at(-10min).at(0);
  CHECK(hold.code() == "clock_skew");
  CHECK(hold.blocks() == blocks::kLending);
  CHECK_THAT(hold.message(), Contains("10m behind"));
  CHECK(same(hear_at(-10min - 2s).at(0), hold));
  CHECK(hear_at(60s).empty());
  CHECK_THAT(hear_at(61s).at(0).message(), Contains("ahead"));
}

}  // namespace
}  // namespace sublet::test
