#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <iostream>

#include "common/base/crypto.h"
#include "common/sys/files.h"
#include "controller/store/backup.h"
#include "test/controller/store/stored.h"

namespace sublet::test {
namespace {

// For work that changes its process for good. Only a REQUIRE that fails there fails the test.
void in_child(const std::function<void()>& work) {
  std::cout.flush();
  const pid_t child = ::fork();
  if (child == 0) {
    int status = 1;
    try {
      work();
      status = 0;
    } catch (...) {
      std::cout << "the child process failed\n";
    }
    std::cout.flush();
    ::_exit(status);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  REQUIRE(status == 0);
}

// Puts this process's scratch directories on a small filesystem that only it sees, as a user who is not root.
bool use_small_disk(const sys::Path& directory) {
  const auto tell = [](const char* file, const std::string& text) {
    return (std::ofstream(file) << text).flush().good();
  };
  const auto user = fmt::format("1000 {} 1", ::geteuid());
  const auto group = fmt::format("1000 {} 1", ::getegid());
  return ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && tell("/proc/self/setgroups", "deny") &&
         tell("/proc/self/uid_map", user) && tell("/proc/self/gid_map", group) &&
         ::mount("tmpfs", directory.c_str(), "tmpfs", 0, "size=96m") == 0 &&
         ::setenv("TMPDIR", directory.c_str(), 1) == 0;
}

void on_small_disk(const std::function<void(const std::function<void(bool)>& set_full)>& work) {
  const ScratchDir disk;
  in_child([&] {
    if (!use_small_disk(disk.path())) {
      WARN("this system allows no private filesystem, so only the limit on a file's size is tested");
      return;
    }
    work([filler = disk.path() / "filler"](bool full) {
      // Opening it empties it.
      for (std::ofstream file(filler); full && file;) file << std::string(1U << 16U, 'x');
    });
  });
}

// An entry that does not compress, and needs new pages.
Delta large_change() {
  Delta delta = joining("gpu05");
  delta.history[0].entry.set_summary(to_hex(random_bytes(1U << 18U)));
  return delta;
}

void check_full_disk(const std::string& location, const std::function<void(bool)>& set_full) {
  Leader leader = leading({location});
  fill(leader);
  set_full(true);
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Error error = refusal(leader.store->commit(leader.state, large_change()));
    REQUIRE_THAT(error.message, Contains("no room") && Contains("nothing was changed") && Contains("Free some space"));
    REQUIRE(error.code == "store_full");
  }
  must(leader.lease->renew(1h));
  REQUIRE(leader.history().size() == 2);
  REQUIRE(must(check_backup(must(make_backup(location)))).machines == 1);

  set_full(false);
  leader.commit(large_change());
  const State before = leader.state;
  must(leader.restart());
  REQUIRE(records_of(leader.state) == records_of(before));
  REQUIRE(leader.history().size() == 3);
}

TEST_CASE("a full disk refuses a change and loses nothing, and the change works once there is room") {
  SECTION("on SQLite") {
    on_small_disk([](const auto& set_full) { check_full_disk(Place("SQLite").location, set_full); });
  }
  SECTION("on PostgreSQL") {
    on_small_disk([](const auto& set_full) { check_full_disk(PostgresServer().url(), set_full); });
  }
}

TEST_CASE("a limit on a file's size is met as a full disk is") {
  in_child([] {
    std::signal(SIGXFSZ, SIG_IGN);
    check_full_disk(Place("SQLite").location, [](bool full) {
      rlimit limit{};
      ::getrlimit(RLIMIT_FSIZE, &limit);
      limit.rlim_cur = full ? 1U << 18U : limit.rlim_max;
      REQUIRE(::setrlimit(RLIMIT_FSIZE, &limit) == 0);
    });
  });
}

TEST_CASE("a full disk refuses a restore and a start, and leaves the store as it was") {
  on_small_disk([](const auto& set_full) {
    Stored stored("SQLite");
    const std::string backup = must(make_backup(stored.location));
    stored.commit(joining("gpu01"));
    stored.stop();
    set_full(true);
    REQUIRE(refusal(restore_backup(backup, stored.location, true)).code == "store_full");
    REQUIRE(must(sys::list_directory(stored.dir.path())) == Strings{"store.db", "store.db.lock"});
    REQUIRE(refusal(stored.restart()).code == "store_full");
    set_full(false);
    must(stored.restart());
    REQUIRE(stored.state.machine("gpu01"));
  });
}

}  // namespace
}  // namespace sublet::test
