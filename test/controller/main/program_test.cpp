// The program itself, for what only a process shows: signals, logs, exit statuses and users.
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "common/sys/process.h"
#include "controller/main/command_line.h"
#include "test/controller/main/fixtures.h"
#include "test/support/postgres.h"

namespace sublet::test {
namespace {

constexpr const char* kSetPartition = R"({"key": "slurm.partition", "yaml": "a"})";

sys::Output run_program(Strings arguments) {
  arguments.insert(arguments.begin(), {SUBLET_CONTROLLER, "--config", "/dev/null"});
  return must(sys::run({.argv = std::move(arguments), .deadline = kLongest}));
}

class Process : public Doors {
 public:
  explicit Process(const std::string& store) {
    options.agent_listen.port = must(net::serve_tcp(loop, options.agent_listen, {}))->port();
    const std::string conf = dir.path() / "controller.conf";
    must(sys::write_file(
        conf, fmt::format("store = {}\nsocket = {}\nagent-listen = {}\napi-listen = 127.0.0.1:0\nlease = 3s\n", store,
                          options.socket.string(), net::to_string(options.agent_listen))));
    spawn({"setpriv", "--pdeathsig=KILL", SUBLET_CONTROLLER, "--config", conf});
    REQUIRE(eventually([&] { return net::call_unix(options.socket, {}).has_value(); }));
  }
  ~Process() { end(SIGKILL); }

  void signal(int number) const { ::kill(pid_, number); }
  std::string log() const { return must(sys::read_file(dir.path() / "log")); }

  void freeze() const {
    signal(SIGSTOP);
    ::waitpid(pid_, nullptr, WUNTRACED);
  }

  // Gives the wait status.
  int end(int with) {
    int status = 0;
    if (pid_ == 0) return status;
    signal(with);
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

 private:
  void spawn(Strings argv) {
    std::vector<char*> pointers;
    for (auto& argument : argv) pointers.push_back(argument.data());
    pointers.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (dir.path() / "log").c_str(), O_WRONLY | O_CREAT, 0600);
    const int failure = ::posix_spawnp(&pid_, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    REQUIRE(failure == 0);
  }

  pid_t pid_ = 0;
};

TEST_CASE("a standby takes over from a leader that was killed") {
  const PostgresDatabase database;
  Process leader(database.url());
  const Running standby(database.url());
  as<v1::Change>(standby.post("settings/set", kSetPartition));
  leader.end(SIGKILL);
  CHECK(code_of(standby.post("settings/unset", R"({"key": "slurm.partition"})")) == "not_leader");
  REQUIRE(eventually([&] { return standby.answers(); }));
  CHECK(as<v1::Status>(standby.get("status")).settings_version() == 1);
}

TEST_CASE("a frozen leader that wakes neither writes nor commands, and then stands by") {
  const PostgresDatabase database;
  Process frozen(database.url());
  Running successor(database.url());
  Agent agent = frozen.link(frozen.join("gpu01"));
  frozen.freeze();
  // These wait in its sockets. Awake, it would answer the first with an assignment, and store the second.
  agent.greet();
  agent.report(settled_report("gpu01", v1::PHASE_NONE, {}));
  CHECK(code_of(successor.post("settings/set", kSetPartition)) == "not_leader");
  REQUIRE(eventually([&] { return successor.answers(); }));

  frozen.signal(SIGCONT);
  CHECK(eventually([&] { return agent.is_dropped(); }));
  CHECK(agent.unread().empty());
  REQUIRE(eventually([&] { return frozen.answers(); }));
  CHECK(as<v1::NodeList>(frozen.get("nodes")).nodes(0).address().empty());
  CHECK(as<v1::Status>(frozen.get("status")).settings_version() == 0);
  CHECK_FALSE(frozen.takes_agents());
  CHECK_THAT(frozen.log(), Contains("stepping down: its lease ran out"));
  CHECK(frozen.end(SIGTERM) == 0);
}

TEST_CASE("a controller without its store says why, once and with no password, and leads when it comes") {
  PostgresServer server;
  server.stop();
  const Process waiting(server.url() + "&password=hunter2");
  const net::Response refused = waiting.get("status");
  CHECK(code_of(refused) == "not_leader");
  CHECK_THAT(refused.body, Contains(server.host()) && !Contains("hunter2"));
  CHECK_FALSE(waiting.takes_agents());
  std::this_thread::sleep_for(1500ms);  // Several attempts, of which the log must show nothing.
  const Strings log = lines(waiting.log());
  CHECK(std::ranges::count_if(log, [](const std::string& line) { return line.contains("cannot lead"); }) == 1);

  server.start();
  CHECK(eventually([&] { return waiting.answers(); }));
  CHECK_THAT(waiting.log(), Contains("chmod 640") && !Contains("hunter2"));
}

TEST_CASE("a controller whose SQLite store cannot be read exits") {
  const ScratchDir dir;
  must(sys::write_file(dir.path() / "store.db", std::string(4096, 'x')));
  const sys::Output output = run_program({"--state-dir", dir.path(), "--socket", dir.path() / "api.sock",
                                          "--agent-listen", "127.0.0.1:0", "--api-listen", "127.0.0.1:0"});
  CHECK(output.status == 1);
  CHECK_THAT(output.err, Contains("store.db"));
}

TEST_CASE("a bad option is named, and a mistyped URL is not shown") {
  const auto [option, value] = GENERATE(table<std::string, std::string>({{"--lease", "1s"},
                                                                         {"--lease", "5"},
                                                                         {"--certificate-lifetime", "0s"},
                                                                         {"--api-listen", "127.0.0.1:port"},
                                                                         {"--store", "postgre://a:hunter2@db/x"}}));
  const sys::Output output = run_program({"restore", "/dev/null", option, value});
  CHECK(output.status == 2);
  CHECK_THAT(output.err, Contains(option) && !Contains("hunter2"));
}

TEST_CASE("each line of the packaged options file works once it is uncommented") {
  const ScratchDir dir;
  std::string uncommented;
  for (const std::string& line : lines(must(sys::read_file(SUBLET_CONTROLLER_CONF)))) {
    if (line.starts_with('#') && line.contains(" = ") && !line.starts_with("# ")) uncommented += line.substr(1) + "\n";
  }
  const std::string conf = dir.write("controller.conf", uncommented);
  const DaemonOptions options = must(read_options(must(args::parse(describe_program(), {"--config", conf}))));
  CHECK(options.state_dir == "/var/lib/sublet/controller");
  CHECK(options.store.starts_with("postgresql://"));
}

TEST_CASE("a comment after a value, or a file with bare carriage returns, is refused rather than misread") {
  const ScratchDir dir;
  const char* text = GENERATE("store = \"/x.db\"  # checked\n", "store = /x.db # checked\n", "# mine\rstore = /x.db\r");
  CHECK_THAT(refusal(args::parse(describe_program(), {"--config", dir.write("controller.conf", text)})).message,
             Contains("line 1"));
}

struct BackedUp : Running {
  net::Credentials machine = join("gpu01");
  std::string file = dir.path() / "backup";

  BackedUp() { must(sys::write_file(file, get("backup").body, {.mode = 0600})); }
};

TEST_CASE_METHOD(BackedUp, "a backup restored into PostgreSQL moves the cluster there") {
  const PostgresDatabase database;
  const sys::Output output =
      run_program({"restore", file, "--store", database.url(), "--state-dir", options.state_dir});
  INFO(output.err);
  CHECK(output.status == 0);
  CHECK_THAT(output.out, Contains("1 machine") && Contains("systemctl start"));
  CHECK_THAT(run_program({"restore", file, "--store", database.url()}).err, Contains("--replace"));
  Running moved(database.url());
  Agent agent = moved.link(machine);
  agent.greet();
  CHECK(agent.assignment().stamp().epoch() == 2);
}

TEST_CASE_METHOD(BackedUp,
                 "a restore is refused over a running controller, and keeps the SQLite file that it replaces") {
  CHECK(run_program({"restore", file, "--state-dir", options.state_dir}).status == 1);
  join("gpu02");
  daemon.reset();
  CHECK(run_program({"restore", "/dev/null", "--state-dir", options.state_dir}).status == 1);
  CHECK_THAT(run_program({"restore", file, "--state-dir", options.state_dir}).out, Contains("kept as"));
  start();
  CHECK(as<v1::NodeList>(get("nodes")).nodes_size() == 1);
}

TEST_CASE_METHOD(BackedUp, "a restore leaves files of the user who owns the state's directory") {
  const ScratchDir state;
  const sys::Account owner = ::geteuid() == 0 ? *sys::find_account("nobody") : sys::Account{::geteuid(), ::getegid()};
  must(sys::make_directory(state.path(), {.mode = 0700, .owner = owner}));
  REQUIRE(run_program({"restore", file, "--state-dir", state.path()}).status == 0);
  CHECK(sys::path_exists(state.path() / "store.db"));
  for (const auto& name : must(sys::list_directory(state.path()))) {
    struct stat status{};
    REQUIRE(::stat((state.path() / name).c_str(), &status) == 0);
    CHECK(status.st_uid == owner.uid);
  }
}

}  // namespace
}  // namespace sublet::test
