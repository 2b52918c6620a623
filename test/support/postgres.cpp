#include "test/support/postgres.h"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "common/base/crypto.h"
#include "common/sys/files.h"
#include "common/sys/process.h"
#include "test/support/results.h"

namespace sublet::test {
namespace {

constexpr Duration kPatience = 90s;

std::string program(const std::string& name) {
  const auto releases = sys::list_directory("/usr/lib/postgresql").value_or(Strings());
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    const std::string directory = "/usr/lib/postgresql/" + *release + "/bin/";
    if (sys::path_exists(directory + "postgres")) return directory + name;
  }
  throw std::runtime_error("this test needs Debian's postgresql package, which scripts/test installs");
}

// PostgreSQL refuses to run as root.
sys::Account server_account() {
  return ::geteuid() == 0 ? sys::find_account("nobody").value() : sys::Account{::geteuid(), ::getegid()};
}

Strings as_server(const Strings& command) {
  const auto [uid, gid] = server_account();
  Strings argv{"setpriv", "--pdeathsig=KILL"};
  if (::geteuid() == 0) {
    argv.insert(argv.end(), {fmt::format("--reuid={}", uid), fmt::format("--regid={}", gid), "--clear-groups"});
  }
  argv.insert(argv.end(), {"env", "--chdir=/"});
  argv.insert(argv.end(), command.begin(), command.end());
  return argv;
}

pid_t spawn(Strings argv) {
  std::vector<char*> pointers;
  for (auto& argument : argv) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t pid = 0;
  REQUIRE(::posix_spawnp(&pid, pointers[0], nullptr, nullptr, pointers.data(), environ) == 0);
  return pid;
}

std::string url_of(const std::string& host, const std::string& database) {
  return fmt::format("postgresql://sublet@/{}?host={}&port=5432", database, host);
}

Result<std::string> psql(const std::string& host, const std::string& sql) {
  return sys::output_of({.argv = {program("psql"), "-XAtc", sql, url_of(host, "postgres")}, .deadline = kPatience});
}

std::string shared_host() {
  if (const char* host = std::getenv("SUBLET_TEST_POSTGRES")) return host;
  static const PostgresServer server;
  return server.host();
}

}  // namespace

PostgresServer::PostgresServer(std::vector<std::string> settings) : settings_(std::move(settings)) {
  must(sys::make_directory(dir_.path(), {.mode = 0700, .owner = server_account()}));
  const Strings initdb{program("initdb"), "--no-sync", "--auth=trust", "--username=sublet", "-EUTF8", host() + "/data"};
  must(sys::output_of({.argv = as_server(initdb), .deadline = kPatience}));
  start();
}

PostgresServer::~PostgresServer() { stop(); }

std::string PostgresServer::url() const { return url_of(host(), "postgres"); }

void PostgresServer::start() {
  Strings command{program("postgres"), "-D", host() + "/data", "-k", host(), "-p", "5432", "--listen_addresses="};
  command.insert(command.end(), {"--fsync=off", "--shared_buffers=16MB", "--log_min_messages=panic"});
  for (const auto& setting : settings_) command.push_back("--" + setting);
  pid_ = spawn(as_server(command));
  const auto deadline = SteadyClock::now() + kPatience;
  while (!psql(host(), "SELECT 1") && SteadyClock::now() < deadline) std::this_thread::sleep_for(50ms);
  must(psql(host(), "SELECT 1"));
}

void PostgresServer::stop() {
  if (pid_ == 0) return;
  thaw();
  ::kill(pid_, SIGQUIT);
  ::waitpid(std::exchange(pid_, 0), nullptr, 0);
}

void PostgresServer::freeze() {
  frozen_ = {pid_};
  for (const auto& pid : lines(must(psql(host(), "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")))) {
    frozen_.push_back(parse_number<pid_t>(pid).value());
  }
  for (const pid_t pid : frozen_) ::kill(pid, SIGSTOP);
}

void PostgresServer::thaw() {
  for (const pid_t pid : std::exchange(frozen_, {})) ::kill(pid, SIGCONT);
}

PostgresDatabase::PostgresDatabase() : name_("test_" + to_hex(random_bytes(8))) {
  must(psql(shared_host(), "CREATE DATABASE " + name_));
}

PostgresDatabase::~PostgresDatabase() { std::ignore = psql(shared_host(), "DROP DATABASE " + name_ + " WITH (FORCE)"); }

std::string PostgresDatabase::url() const { return url_of(shared_host(), name_); }

}  // namespace sublet::test
