#include "agent/head/job_guard.h"

#include "agent/head/daemons.h"
#include "test/support/results.h"

namespace sublet::agent {
namespace {

v1::SlurmFiles files(const std::string& cluster, const Strings& nodes, const std::string& conf) {
  v1::SlurmFiles made;
  made.set_cluster_name(cluster);
  made.mutable_nodes()->Add(nodes.begin(), nodes.end());
  made.set_slurm_conf(conf);
  return made;
}

}  // namespace

TEST_CASE("files set partitions' states only on a partition's line") {
  CHECK(sets_partition_states(files("a", {}, "PartitionName=old Nodes=n1 state=DOWN\n")));
  CHECK_FALSE(sets_partition_states(files("a", {}, "StateSaveLocation=/x\nPartitionName=gpu Nodes=n1\n")));
}

TEST_CASE("the nodes and partitions that new files drop are found, the site's own partitions too") {
  const auto before = files("a", {"n1", "n2"}, "PartitionName=gpu Nodes=n[1-2]\npartitionname=short Nodes=n1\n");
  CHECK(dropped_by(before, files("a", {"n1", "n2", "n3"}, before.slurm_conf())).empty());
  const Dropped dropped = dropped_by(before, files("a", {"n1"}, "PartitionName=gpu Nodes=n1\n"));
  CHECK(dropped.nodes == Strings{"n2"});
  CHECK(dropped.partitions == Strings{"short"});
  CHECK(dropped_by(before, files("b", {"n1", "n2"}, before.slurm_conf())).nodes == Strings{"n1", "n2"});
}

TEST_CASE("a job counts on each of its nodes, and one that cannot be placed is an error") {
  std::vector<v1::Job> jobs(1);
  jobs[0].set_id("46_2");
  jobs[0].set_nodes("n[01-03]");
  CHECK(test::must(jobs_on({"n02"}, jobs)) == Strings{"46_2"});
  CHECK(test::must(jobs_on({"n2"}, jobs)).empty());
  jobs[0].set_nodes("n[01-");
  CHECK_FALSE(jobs_on({"n02"}, jobs));
}

TEST_CASE("only a listening socket shows that a daemon is up") {
  CHECK(has_listener("   0: 00000000:1AA1 00000000:0000 0A 00000000:00000000\n", 6817));
  CHECK_FALSE(has_listener("   0: 0B004D0A:1AA1 0C004D0A:C350 06 00000000:00000000\n", 6817));
}

TEST_CASE("partitions are set down for a start only where a reconfigure will bring them up") {
  v1::SlurmFiles files;
  files.set_slurm_conf("# Written\nPartitionName=DEFAULT MaxTime=60\nPartitionName=gpu Nodes=gpu01\n");
  CHECK(
      with_partitions_down(files)->slurm_conf() ==
      "# Written\nPartitionName=DEFAULT State=DOWN\nPartitionName=DEFAULT MaxTime=60\nPartitionName=gpu Nodes=gpu01\n");
  files.mutable_slurm_conf()->append("ReconfigFlags=KeepPartState\n");
  CHECK_FALSE(with_partitions_down(files));
}

}  // namespace sublet::agent
