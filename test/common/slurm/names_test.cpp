#include "common/slurm/names.h"

#include "common/base/text.h"
#include "test/support/results.h"

namespace sublet::slurm {

using test::refusal;

TEST_CASE("a node or partition name is safe in a file, a hostlist, a URL and an argument") {
  for (const std::string& name : Strings{"gpu01", "GPU-a_1", "7", std::string(63, 'n')}) {
    CHECK(check_node_name(name));
    CHECK(check_partition_name(name));
  }
  for (const std::string& name : Strings{"", "-n", "n-", "a b", "a,b", "n[1]", "a/b", "..", "a=b", "a#b", "n\nPort=1",
                                         "caf\xc3\xa9", "ALL", "Default", "localhost", std::string(64, 'n')}) {
    CHECK(refusal(check_node_name(name)).code == "invalid_name");
    CHECK_FALSE(check_partition_name(name));
  }
  CHECK_THAT(refusal(check_node_name("gpu07.corp.example")).message, Catch::Contains("short name, \"gpu07\""));
}

TEST_CASE("a hostname may have dots, but is not localhost") {
  for (const char* name : {"head", "gpu07.corp.example"}) CHECK(check_hostname(name));
  for (const char* name : {"", "a..b", "a.", "a(b)", "a\nb", "localhost.localdomain"})
    CHECK_FALSE(check_hostname(name));
}

TEST_CASE("a cluster name is one that Slurm keeps as it is") {
  for (const std::string& name : Strings{"sublet", "site-2_b", std::string(40, 'c')}) CHECK(check_cluster_name(name));
  for (const std::string& name : Strings{"", "Lab", "2nd", "_a", "-a", "a.b", "a`b", std::string(41, 'c')}) {
    CHECK_FALSE(check_cluster_name(name));
  }
}

}  // namespace sublet::slurm
