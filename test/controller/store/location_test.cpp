#include "test/controller/store/stored.h"

namespace sublet::test {
namespace {

TEST_CASE("a store's name says where it is, without the password") {
  const auto [location, name] = GENERATE(table<std::string, std::string>({
      {"/var/lib/sublet/store.db", "/var/lib/sublet/store.db"},
      {"postgresql://", "postgresql://"},
      {"postgres://db/sublet", "postgres://db/sublet"},
      {"postgresql://ana:hunter2@db1:5432,[::1]:5433/sublet", "postgresql://ana@db1:5432,[::1]:5433/sublet"},
      {"postgresql://ana:hun:ter%402@db/sublet", "postgresql://ana@db/sublet"},
      {"postgresql:///sublet?password=hunter2&host=/run/db&sslpassword=hunter2", "postgresql:///sublet?host=/run/db"},
      {"postgresql://db?pass%77ord=hunter2", "postgresql://db"},
  }));
  CHECK(must(name_of_store(location)) == name);
  CHECK(is_shared(location) == location.starts_with("postgres"));
}

TEST_CASE("a location that cannot be read is refused without being shown") {
  const std::string location =
      GENERATE("", "postgresql://ana:x@hunter2@db/sublet", "postgresql://ana:x/hunter2@db/sublet",
               "postgresql://ana:hunter2/sublet", "postgresql://ana:hunter2%zz@db/sublet",
               "postgresql://ana:hunter2@[::1/sublet", "postgresql://db?password=hunter2@x",
               "postgresql://db/sublet?password=x&hunter2", "postgresql://db/sublet?hunter2=1",
               "mysql://ana:hunter2@db/sublet", "postgresql:/ana:hunter2@db/sublet", "host=db password=hunter2");
  CAPTURE(location);
  const Error error = refusal(name_of_store(location));
  CHECK(error.code == "invalid_store");
  CHECK_THAT(error.message, !Contains("hunter2"));
}

TEST_CASE("a server that cannot be reached or refuses the user is named without the password") {
  const PostgresDatabase database;
  const ScratchDir empty;
  for (const std::string& url : {"postgresql://ana:hunter2@/sublet?host=" + empty.path().string(),
                                 database.url() + "&user=stranger&password=hunter2"}) {
    const Error error = refusal(open_database(url));
    CHECK(error.code == "store_failed");
    CHECK_THAT(error.message, Contains(must(name_of_store(url))) && !Contains("hunter2") && !Contains("\n"));
  }
}

}  // namespace
}  // namespace sublet::test
