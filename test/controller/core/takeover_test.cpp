// What a new leader sends before it has heard from everyone.
#include "common/slurm/release.h"
#include "test/controller/core/term.h"

namespace sublet::test {
namespace {

TEST_CASE_METHOD(Term, "a new leader that has heard only from the head sends it the same files, and restarts nothing") {
  load(files());
  run(Lend{"gpu01"});
  v1::Assignment before = links["head"]->assignment;
  REQUIRE(before.head().files().nodes_size() == 2);
  restart();
  connect("head");
  load(before.head().files());
  pass(2 * kPatience);

  CHECK(std::ranges::count_if(links["head"]->messages, &v1::ControllerMessage::has_assignment) == 1);
  CHECK(files().SerializeAsString() == before.head().files().SerializeAsString());
  CHECK(slurm::cost_of_change(slurm::kMinimumRelease, before.head().files(), files()) == slurm::Cost::none);
  *before.mutable_stamp() = links["head"]->assignment.stamp();
  CHECK(same(links["head"]->assignment, before));
  CHECK(sublet::join(links["head"]->advice.drain(), ",") == "gpu02");
}

TEST_CASE_METHOD(Term, "a node is told nothing, rather than no part, until the head's address is known") {
  run(Off{});
  join("head2");
  run(Setup{setup_request("gpu[01-02]", "head2")});
  const v1::Assignment& told = connect("gpu01").assignment;
  CHECK_FALSE((told.has_cluster() || told.has_node() || told.has_login()));
  hear("head2", report("head2"));
  CHECK(told.node().enabled());
  CHECK(told.cluster().head_hostname() == "head2");
}

TEST_CASE_METHOD(Term, "a new leader tells a node the head's address from the store") {
  load(files());
  run(Lend{"gpu01"});
  v1::Assignment before = links["gpu01"]->assignment;
  restart();
  const v1::Assignment& told = connect("gpu01").assignment;
  CHECK(told.cluster().head_address() == "10.0.0.1");
  *before.mutable_stamp() = controller->state().stamp;
  CHECK(same(told, before));
}

TEST_CASE_METHOD(Term, "with the store unreadable, nobody leads, so the head gets no files that leave a node out") {
  const char* damage = GENERATE("UPDATE machines SET record = x'ff' WHERE name = 'gpu02'", "DROP TABLE machines");
  must(database->run(damage, {}));
  stop();
  const auto after = [](Duration /*delay*/, const Task& /*task*/) { FAIL("something was planned"); };
  Store store = must(Store::open(must(open_sqlite(store_file()))));
  const auto led = Controller::lead(std::move(store), {[] { return kNow; }, after});
  CHECK(refusal(led).code.starts_with("store_"));
}

TEST_CASE_METHOD(Term, "with the store failing under a leader, the head gets no files that leave a node out") {
  must(database->run("DROP TABLE machines", {}));
  controller->disconnect("gpu02");
  v1::Report moved = report("gpu01");
  moved.mutable_machine()->set_address("10.0.1.99");
  hear("gpu01", moved);
  connect("head");
  pass(2 * kPatience);
  CHECK(sublet::join(files().nodes(), ",") == "gpu01,gpu02");
  CHECK_THAT(files().slurm_conf(), !Contains("10.0.1.99"));
}

TEST_CASE_METHOD(Term, "a named node that is neither reported nor kept holds the files back for two minutes") {
  run(SetSetting{"slurm.nodes", "gpu[01-03]"});
  restart();
  pass(1min);  // They count from the leader's first pass, not from when the head connects.
  connect("head");
  pass(59s);
  CHECK(links["head"]->assignment.head().enabled());
  CHECK_FALSE(links["head"]->assignment.head().has_files());
  pass(2s);
  CHECK(sublet::join(files().nodes(), ",") == "gpu01,gpu02");
}

}  // namespace
}  // namespace sublet::test
