#include "controller/core/controller.h"

#include "test/controller/core/term.h"

namespace sublet::test {
namespace {

TEST_CASE_METHOD(Term, "a new link gets a welcome, advice and an assignment, and closes the older one") {
  const auto older = links["gpu01"];
  const auto& messages = connect("gpu01").messages;
  REQUIRE(messages.size() == 3);
  CHECK((messages[0].has_welcome() && messages[1].has_advice() && messages[2].has_assignment()));
  CHECK(older->closed);
  CHECK(older->messages.back().refusal().code() == "replaced");
  CHECK_FALSE(controller->speaks_for("gpu01", older));
}

TEST_CASE_METHOD(Term, "repeating a command makes a held machine look again, and no other") {
  run(Lend{"gpu[01-02]"});
  v1::Report held = report("gpu01");
  *held.mutable_handover()->mutable_progress()->add_holds() = admin_hold("hook_unusable", blocks::kLending, "none", "");
  hear("gpu01", held);
  pass(1s);
  CHECK(traffic([&] { CHECK_FALSE(run(Lend{"gpu[01-02]"}).changed()); }) == Counts{{"gpu01", 1}});
  CHECK(links["gpu01"]->assignment.stamp().revision() > held.handover().progress().stamp().revision());
}

TEST_CASE_METHOD(Term, "lending one node sends one message, and what changes nothing sends none") {
  CHECK(traffic([&] { CHECK(must(attempt(Lend{"gpu01"}, true)).changed()); }).empty());
  CHECK(traffic([&] { run(Lend{"gpu01"}); }) == Counts{{"gpu01", 1}});
  CHECK(links["gpu01"]->assignment.loan().loan().by() == "ana");
  CHECK(traffic([&] { run(Lend{"gpu01"}); }).empty());
  CHECK(traffic([&] { hear("gpu02", report("gpu02")); }).empty());
  CHECK(traffic([&] { run(SetSetting{"slurm.extra", "[MaxJobCount=500]"}); }) == Counts{{"head", 1}});
}

TEST_CASE_METHOD(Term, "nodes that report together cost the head one set of files, under a stamp of its own") {
  const Strings added{"gpu03", "gpu04", "gpu05"};
  for (const auto& name : added) join(name);
  run(Setup{setup_request("gpu[01-05]")});
  for (const auto& name : added) hear(name, report(name));
  const v1::Stamp before_plan = connect("head").assignment.stamp();
  pass(1s);
  CHECK(std::ranges::count_if(links["head"]->messages, &v1::ControllerMessage::has_assignment) == 2);
  CHECK(files().nodes_size() == 5);
  CHECK(links["head"]->assignment.stamp().revision() > before_plan.revision());
}

TEST_CASE_METHOD(Term, "a node is listed only once slurmctld has loaded the present files") {
  const v1::SlurmFiles old = files();
  v1::Report grown = report("gpu01");
  *grown.mutable_machine()->mutable_hardware() = hardware_with(4);
  hear("gpu01", grown);
  load(old);
  pass(1s);
  CHECK_FALSE(links["gpu01"]->assignment.node().listed());
  load(files());
  CHECK(links["gpu01"]->assignment.node().listed());
}

TEST_CASE_METHOD(Term, "advice follows the head's watch, and the head is told of nodes that move or go") {
  load(files());
  CHECK(links["gpu01"]->advice.slurm().state() == "idle+drain");
  const uint64_t serial = links["head"]->advice.watch_serial();
  v1::Report vacating = report("gpu01");
  vacating.mutable_handover()->set_phase(v1::PHASE_VACATING);
  CHECK(traffic([&] { hear("gpu01", vacating); }) == Counts{{"head", 1}});
  CHECK(links["head"]->advice.watch_serial() != serial);

  CHECK(traffic([&] { controller->disconnect("gpu02"); }) == Counts{{"head", 1}});
  CHECK(sublet::join(links["head"]->advice.drain(), ",") == "gpu02");
  CHECK(traffic([&] { run(Lend{"gpu02"}); }) == Counts{{"head", 1}});
  CHECK(links["head"]->advice.drain().empty());
  controller->disconnect("head");
  CHECK_FALSE(links["gpu01"]->advice.has_slurm());
}

TEST_CASE_METHOD(Term, "the head drains a lent node for as long as that cannot reach slurmctld itself") {
  run(Lend{"gpu01"});
  v1::Report mute = report("gpu01");
  *mute.mutable_host()->mutable_progress()->add_holds() = admin_hold("munge_mismatch", blocks::kJobs, "other key", "");
  hear("gpu01", mute);
  pass(1s);
  CHECK(sublet::join(links["head"]->advice.drain(), ",") == "gpu01");
  hear("gpu01", report("gpu01"));
  pass(1s);
  CHECK(links["head"]->advice.drain().empty());
}

TEST_CASE_METHOD(Term, "what cannot be stored is neither applied nor sent, and a report is kept once it can be") {
  must(database->run("PRAGMA query_only = ON", {}));
  v1::Report moved = report("gpu01");
  moved.mutable_machine()->set_address("10.0.1.99");
  const auto sent = traffic([&] {
    CHECK(refusal(attempt(Lend{"gpu01"})).code == "store_failed");
    hear("gpu01", moved);
  });
  CHECK(sent.empty());
  CHECK(controller->state().loans.empty());
  must(database->run("PRAGMA query_only = OFF", {}));
  pass(5s);
  CHECK_THAT(files().slurm_conf(), Contains("NodeAddr=10.0.1.99"));
}

TEST_CASE_METHOD(Term, "removing a node that is away takes it out of the files and of the head's advice") {
  controller->disconnect("gpu02");
  run(RemoveMachines{"gpu02"});
  pass(1s);
  CHECK(sublet::join(files().nodes(), ",") == "gpu01");
  CHECK(links["head"]->advice.drain().empty());
}

}  // namespace
}  // namespace sublet::test
