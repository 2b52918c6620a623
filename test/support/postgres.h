// Real PostgreSQL for tests, from Debian's package, on a Unix socket alone.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "test/support/scratch_dir.h"

namespace sublet::test {

// A server of one test's own, to stop or freeze. It ends with the object, or with the process.
class PostgresServer {
 public:
  // The settings are "name=value".
  explicit PostgresServer(std::vector<std::string> settings = {});
  ~PostgresServer();
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;

  // The directory of its socket, which libpq takes as a host.
  std::string host() const { return dir_.path(); }
  std::string url() const;

  // Ends it as a crash would. `start` returns once it answers again.
  void stop();
  void start();
  // Stops all of its processes where they are.
  void freeze();
  void thaw();

 private:
  ScratchDir dir_;
  std::vector<std::string> settings_;
  pid_t pid_ = 0;
  std::vector<pid_t> frozen_;
};

// A new, empty database. It is on the server whose host is in SUBLET_TEST_POSTGRES, as scripts/test provides, and
// otherwise on one that the process starts. Without PostgreSQL the test fails.
class PostgresDatabase {
 public:
  PostgresDatabase();
  ~PostgresDatabase();
  PostgresDatabase(const PostgresDatabase&) = delete;
  PostgresDatabase& operator=(const PostgresDatabase&) = delete;

  std::string name() const { return name_; }
  std::string url() const;

 private:
  std::string name_;
};

}  // namespace sublet::test
