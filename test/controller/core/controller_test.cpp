#include "controller/core/controller.h"

#include "common/base/messages.h"
#include "controller/store/sqlite.h"
#include "test/controller/world.h"
#include "test/support/scratch_dir.h"

namespace sublet::test {
namespace {

struct RecordingLink : net::Link {
  std::vector<v1::ControllerMessage> messages;
  v1::Assignment assignment;  // The latest of each.
  v1::Advice advice;
  bool closed = false;

  void send(std::string bytes) override {
    REQUIRE(messages.emplace_back().ParseFromString(bytes));
    if (messages.back().has_assignment()) assignment = messages.back().assignment();
    if (messages.back().has_advice()) advice = messages.back().advice();
  }
  void close() override { closed = true; }
};

// The real controller on a real store, with a clock that the test moves. It begins with two owned nodes.
struct Term {
  ScratchDir dir;
  Time now = kNow;
  std::multimap<Time, Task> timers;
  Database* database = nullptr;
  std::unique_ptr<Controller> controller;
  std::map<std::string, std::shared_ptr<RecordingLink>> links;

  Term() {
    restart();
    for (const auto* name : {"head", "gpu01", "gpu02"}) join(name);
    run(Setup{setup_request("gpu[01-02]")});
    for (const auto* name : {"head", "gpu01", "gpu02"}) hear(name, report(name));
    pass(kPlanBatch);
  }

  void restart() {
    controller.reset();
    timers.clear();
    auto opened = must(open_sqlite(dir.path() / "store.db"));
    database = opened.get();
    const auto after = [this](Duration delay, Task task) { timers.emplace(now + delay, std::move(task)); };
    controller = must(Controller::lead(must(Store::open(std::move(opened))), {[this] { return now; }, after}));
  }

  void pass(Duration time) {
    const Time end = now + time;
    while (!timers.empty() && timers.begin()->first <= end) {
      const auto due = timers.extract(timers.begin());
      now = due.key();
      due.mapped()();
    }
    now = end;
  }

  void join(const std::string& name) {
    Delta delta;
    delta.machines[name].set_name(name);
    delta.machines[name].set_id("id-" + name);
    must(controller->commit(delta));
    connect(name);
  }

  RecordingLink& connect(const std::string& name, const v1::Stamp& stamp = {}) {
    v1::Hello hello;
    *hello.mutable_stamp() = stamp;
    controller->connect(name, links[name] = std::make_shared<RecordingLink>(), hello, now);
    return *links[name];
  }

  Result<v1::Change> attempt(const Command& command, bool dry_run = false) const {
    return controller->execute(command, controller->occasion("ana", ""), dry_run);
  }
  v1::Change run(const Command& command) const { return must(attempt(command)); }
  v1::Report report(const std::string& name) {
    return settled_report(name, name == "head" ? v1::PHASE_NONE : v1::PHASE_OWNED, links[name]->assignment.stamp());
  }
  void hear(const std::string& name, const v1::Report& latest) const { controller->hear(name, latest, now); }
  v1::SlurmFiles files() { return links["head"]->assignment.head().files(); }

  void load(const v1::SlurmFiles& loaded) {
    v1::Report head = report("head");
    head.mutable_head()->set_loaded_digest(loaded.digest());
    for (const auto& name : loaded.nodes()) add_row(head, name, "idle+drain");
    hear("head", head);
  }

  // The number of messages to each machine that got any during the action, and in the second after it.
  std::map<std::string, size_t> traffic(const std::function<void()>& action) {
    for (auto& [name, link] : links) link->messages.clear();
    action();
    pass(1s);
    std::map<std::string, size_t> counts;
    for (const auto& [name, link] : links) {
      if (!link->messages.empty()) counts[name] = link->messages.size();
    }
    return counts;
  }
};

using Counts = std::map<std::string, size_t>;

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

TEST_CASE_METHOD(Term, "a restarted controller writes the same files before any node has reported") {
  load(files());
  run(Lend{"gpu01"});
  const v1::SlurmFiles before = files();
  v1::Assignment node = links["gpu01"]->assignment;
  restart();
  CHECK(before.nodes_size() == 2);
  CHECK(same(connect("head").assignment.head().files(), before));
  CHECK(sublet::join(links["head"]->advice.drain(), ",") == "gpu02");
  *node.mutable_stamp() = controller->state().stamp;
  CHECK(same(connect("gpu01").assignment, node));
}

TEST_CASE_METHOD(Term, "a named node that is neither kept nor heard from holds the files back for two minutes") {
  run(SetSetting{"slurm.nodes", "gpu[01-03]"});
  restart();
  connect("head");
  pass(119s);
  CHECK_FALSE(links["head"]->assignment.head().has_files());
  pass(2s);
  CHECK(files().nodes_size() == 2);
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

TEST_CASE_METHOD(Term, "an agent with a stamp that the store never issued is sent nothing") {
  v1::Stamp stamp = controller->state().stamp;
  CHECK_FALSE(connect("gpu01", stamp).messages.empty());
  SECTION("a later epoch") { stamp.set_epoch(stamp.epoch() + 1); }
  SECTION("a later revision") { stamp.set_revision(stamp.revision() + 1); }
  const RecordingLink& link = connect("gpu01", stamp);
  CHECK_THAT(run(Lend{"gpu01"}).warnings(0), Contains("stamp_from_future"));
  pass(1s);
  CHECK(link.messages.empty());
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
