// One daemon on SQLite, over its Unix socket and real TLS on loopback.
#include "test/controller/main/fixtures.h"

namespace sublet::test {
namespace {

TEST_CASE_METHOD(Running, "machines join, are set up and lent, and a restarted controller carries on") {
  const net::Credentials head_credentials = join("head");
  Agent head = link(head_credentials);
  Agent node = link(join("gpu01"));
  CHECK(as<v1::Change>(post("setup", R"({"head": "head", "nodes": "gpu01"})")).settings_version() == 1);
  head.greet();
  node.greet();
  head.report(settled_report("head", v1::PHASE_NONE, head.assignment().stamp()));
  const auto part = node.await([](const auto& message) { return message.assignment().cluster().slurm_uid() != 0; });
  node.report(settled_report("gpu01", v1::PHASE_JOINING, part.assignment().stamp()));
  const v1::SlurmFiles files = head.files();
  CHECK_THAT(files.slurm_conf(), Contains("NodeName=gpu01 NodeAddr=10.0.1.1"));

  CHECK(as<v1::Change>(post("lend", R"({"nodes": "gpu01", "note": "night batch"})")).changed());
  const auto lent = node.await([](const auto& message) { return message.assignment().loan().has_loan(); });
  CHECK(lent.assignment().cluster().munge_key().size() == 128);

  daemon.reset();
  start();
  Agent returned = link(head_credentials);
  returned.greet();
  const v1::Assignment again = returned.assignment();
  CHECK(again.stamp().epoch() == 2);
  CHECK(again.head().files().slurm_conf() == files.slurm_conf());
  CHECK(again.cluster().munge_key() == lent.assignment().cluster().munge_key());
  const auto why = as<v1::Explanation>(get("nodes/gpu01"));
  CHECK(why.node().loan().note() == "night batch");
  CHECK(why.history().rbegin()->action() == "lend");
  CHECK_THAT(get("status").body, Contains(R"("jobs":null)"));
}

TEST_CASE_METHOD(Running, "a token lets in only what it was made for, and its secret is kept nowhere") {
  const net::JoinToken once = token(R"({"uses": 1})");
  const std::string key = must(net::make_key());
  CHECK(ask_to_join({once.ca_fingerprint, net::make_join_secret()}, "gpu01", key).error_code() == "wrong_token");
  const std::string id = ask_to_join(once, "gpu01", key).machine_id();
  CHECK_FALSE(id.empty());
  CHECK(ask_to_join(once, "gpu01", key).machine_id() == id);
  CHECK(ask_to_join(once, "gpu02", must(net::make_key())).error_code() == "used_token");
  CHECK(as<v1::NodeList>(get("nodes")).nodes_size() == 1);
  daemon.reset();
  CHECK_FALSE(must(sys::read_file(options.state_dir / "store.db")).contains(once.secret));
}

TEST_CASE_METHOD(Running, "the join command names the port, and a dry run makes no token") {
  CHECK(as<v1::JoinToken>(post("join-tokens", R"({"dry_run": true})")).token().empty());
  CHECK(as<v1::History>(get("history")).entries().empty());
  const auto made = as<v1::JoinToken>(post("join-tokens", ""));
  CHECK(made.command() == fmt::format("sublet-agent join 127.0.0.1:{} --token {}", daemon->agent_port(), made.token()));
}

TEST_CASE_METHOD(Running, "a bad message ends its link and changes nothing") {
  Agent agent = link(join("gpu01"));
  v1::Report report = settled_report("gpu01", v1::PHASE_NONE, {});
  std::string code = "out_of_order";
  SECTION("a report before the hello") {}
  SECTION("a second hello") {
    agent.greet();
    agent.greet();
  }
  SECTION("malformed") {
    agent.greet();
    agent.send("\xff\xff\xff");
    code = "malformed";
  }
  SECTION("oversized") {
    agent.greet();
    report.mutable_host()->mutable_progress()->set_activity(std::string(256U << 10U, 'a'));
    code = "too_large";
  }
  agent.report(report);
  CHECK(agent.refusal().code() == code);
  const v1::Node node = as<v1::NodeList>(get("nodes")).nodes(0);
  CHECK_FALSE(node.connected());
  CHECK(node.address().empty());
}

TEST_CASE_METHOD(Running, "a message of an unknown kind is ignored") {
  Agent agent = link(join("gpu01"));
  agent.send("\x7a\x01x");
  agent.greet();
  CHECK(agent.assignment().stamp().epoch() == 1);
}

TEST_CASE_METHOD(Running, "a removed machine loses its link, and gets no other") {
  const net::Credentials credentials = join("gpu01");
  Agent agent = link(credentials);
  agent.greet();
  agent.assignment();
  CHECK(as<v1::Change>(post("nodes/remove", R"({"nodes": "gpu01"})")).changed());
  CHECK(agent.refusal().code() == "removed");
  CHECK(link(credentials).refusal().code() == "removed");
}

TEST_CASE_METHOD(Running, "settings are versioned and can be rolled back") {
  as<v1::Change>(post("settings/set", R"({"key": "slurm.partition", "yaml": "a"})"));
  as<v1::Change>(post("settings/apply", R"({"yaml": "slurm: {partition: b}", "if_version": 1})"));
  CHECK(as<v1::Change>(post("settings/rollback", R"({"version": 1})")).settings_version() == 3);
  CHECK_THAT(as<v1::SettingsDocument>(get("settings")).yaml(), Contains("partition: a"));
  CHECK_THAT(as<v1::SettingsDocument>(get("settings", {{"version", "2"}})).yaml(), Contains("partition: b"));
}

TEST_CASE_METHOD(Running, "a bad request gets its own status, and changes nothing") {
  CHECK(post("lend", "{").status == 400);
  CHECK(post("off", R"({"forse": true})").status == 400);
  CHECK(post("settings/set", R"({"key": "slurm.partiton", "yaml": "a"})").status == 400);
  CHECK(get("history", {{"limit", "many"}}).status == 400);
  CHECK(get("status", {{"watch", "1"}}).status == 400);
  CHECK(post("lend", R"({"nodes": "gpu01"})").status == 404);
  CHECK(post("settings/rollback", R"({"version": 9})").status == 404);
  CHECK(get("nothing").status == 404);
  CHECK(get("lend").status == 405);
  CHECK(post("settings/apply", R"({"yaml": "slurm: {partition: a}", "if_version": 9})").status == 409);
  CHECK(post("settings/apply", std::string((2U << 20U) + 1, ' ')).status == 413);
  CHECK(as<v1::History>(get("history")).entries().empty());
}

TEST_CASE_METHOD(Running, "a second controller on the same store leaves the first serving") {
  CHECK(refusal(Daemon::start(options)).code == "store_in_use");
  CHECK(get("status").status == 200);
}

TEST_CASE("only root and the controller's own user are administrators") {
  const Administrators administrators;
  CHECK(must(administrators.name_of({.uid = 0})) == "root");
  CHECK(administrators.name_of({.uid = ::geteuid()}));
  CHECK_THAT(refusal(administrators.name_of({.uid = ::geteuid() + 1})).message, Contains("sudo"));
  CHECK_FALSE(administrators.name_of({}));
}

}  // namespace
}  // namespace sublet::test
