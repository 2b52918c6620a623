#include "controller/settings/settings.h"
#include "controller/settings/slurm_keys.h"
#include "test/support/results.h"

namespace sublet::controller {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using test::must;
using test::refusal;
using Table = std::vector<std::pair<std::string, std::string>>;

Result<v1::Settings> set(const std::string& key, const std::string& yaml) {
  return with_setting(must(parse_settings("owners: {a: {nodes: n1}}")), key, yaml);
}

}  // namespace

TEST_CASE("a value that is unsafe or meaningless is refused under its key") {
  for (const auto& [key, values] : std::vector<std::pair<std::string, Strings>>{
           {"slurm.cluster_name", {"Lab", "a b"}},
           {"slurm.partition", {"DEFAULT", "a,b"}},
           {"slurm.head", {"h[1-2]", R"("a\nb")"}},
           {"slurm.nodes", {"n[3-1]", "ALL", "','", "a.example"}},
           {"slurm.login_nodes", {"n[1-"}},
           {"network.cidr", {"10.0.0.0", "10.0.0.0/33"}},
           {"network.proxy", {"proxy:3128", "ftp://p", "http://p/path", R"("http://p\nA=b")", "http://p:99999"}},
           {"network.no_proxy", {"a, b", R"("a\nB=c")"}},
           {"owners.a.units",
            {"a b", "-a", "../a", "'*'", "''", "a@.service", "a@", "data.mount", "sublet-agent", "slurmd.service",
             "munge", "mariadb", "ssh.socket", "sshd@1", "dbus-broker", "systemd-logind", "serving.target"}},
           {"owners.a.vacate", {"/bin/true", "../x", "..", "a b", "-a"}},
           {"owners.a.restore", {"a/b"}},
           {"owners.a.ready_url", {"127.0.0.1:8000", "file:///etc/passwd", "http://a/b c"}},
           {"owners.a.gpu_ignore", {"''", "/usr/bin/x", R"("a\tb")"}},
           {"owners.a.timeout", {"600", "0s", "24h1s"}},
       }) {
    for (const std::string& value : values) {
      INFO(key << ": " << value);
      CHECK_THAT(refusal(set(key, value)).message, StartsWith(key + ": "));
    }
  }
}

TEST_CASE("values at the edge of the rules pass") {
  must(set("owners.a.units", R"([vllm@0, 'a\x2db.timer', ssh-tunnel, subletter, app.v2, docker])"));
  must(set("owners.a.ready_url", "https://[::1]:8443/health?full=1&as=a@b"));
  must(set("owners.a.timeout", "1s"));
  must(set("owners.a.timeout", "24h"));
  must(set("slurm", "{enabled: yes, head: h, all_nodes: true}"));
}

TEST_CASE("a password in a URL is refused without being repeated") {
  for (const char* url : {"http://ana:hunter2@proxy:3128", "ana:hunter2@proxy:3128", "http://ana:hunter2/x@proxy"}) {
    CHECK_THAT(refusal(set("network.proxy", url)).message, Contains("login") && !Contains("hunter2"));
  }
}

TEST_CASE("settings that contradict each other are refused, with the line") {
  for (const auto& [yaml, start] : Table{
           {"slurm:\n  enabled: true\n  nodes: a", "line 2: slurm.enabled: Slurm needs a head"},
           {"slurm:\n  head: a\n  enabled: true", "line 3: slurm.enabled: Slurm needs nodes"},
           {"slurm:\n  nodes: a\n  all_nodes: true", "line 3: slurm.all_nodes: slurm.nodes is set too"},
           {"owners:\n  b:\n    nodes: n[2-3]\n  a:\n    nodes: n[1-2]",
            "line 3: owners.b.nodes: n2 is in owners.a too"},
           {"owners:\n  a.b: {nodes: n}", "line 2: owners.a.b: \"a.b\" cannot name an owner"},
           {"owners:\n  a: {nodes: 'a[1-65536]'}\n  b: {nodes: b}", "line 3: owners.b.nodes: the owners have over"},
           {"slurm:\n  extra:\n  - KillWait=5\n  - killwait=6",
            "line 4: slurm.extra: \"killwait=6\" sets KillWait a second"},
           {"slurm:\n  partition: a\n  extra: PartitionName=a",
            "line 3: slurm.extra: \"PartitionName=a\" defines Sublet's own partition"},
       }) {
    CHECK_THAT(refusal(parse_settings(yaml)).message, StartsWith(start));
  }
}

TEST_CASE("settings made by a command meet the same rules") {
  v1::Settings settings;
  CHECK(validate_settings(settings));
  settings.mutable_slurm()->set_head("a\nProlog=/x");
  CHECK_THAT(refusal(validate_settings(settings)).message, StartsWith("slurm.head: "));
}

TEST_CASE("a site's own slurm.conf lines pass") {
  must(set("slurm.extra", R"(
- MaxJobCount = 50000
- schedulerparameters=bf_continue,bf_interval=60
- SchedulerParameters=defer
- InteractiveStepOptions="--interactive --pty $SHELL"
- SlurmdParameters=shutdown_on_reboot
- MetricsType=metrics/openmetrics
- PartitionName=short Nodes=ALL maxtime=1:00:00 TRESBillingWeights="CPU=1.0,GRES/gpu=2.0"
- PartitionName=default MaxTime=5
- PartitionName=long Nodes=gpu[01-02])"));
}

TEST_CASE("a partition keeps only the nodes that Slurm knows, and all its other words") {
  const auto known = [](std::string_view value) {
    return with_known_nodes(value, [](const std::string& node) { return node == "n2" || node == "n3"; });
  };
  CHECK(known(R"(a nodes="n[1-9]" Alternate="b c")") == R"(a nodes=n[2-3] Alternate="b c")");
  CHECK(known("a Nodes=n7 MaxTime=5") == R"(a Nodes="" MaxTime=5)");
  CHECK(known("a Nodes=ALL") == "a Nodes=ALL");
}

TEST_CASE("a line that would take over Sublet's keys or stop slurmctld is refused") {
  for (const auto& [line, cause] : Table{
           {"clustername=x", "ClusterName, which is Sublet's; use slurm.cluster_name"},
           {"ControlMachine=x", "use slurm.head"},
           {"NODENAME=n9 CPUs=2", "use slurm.nodes"},
           {"Prolog = /bin/true", "the gate"},
           {"PrEpPlugins=none", "the gate"},
           {"PrologFlags=X11,NoHold", "holds nohold"},
           {"SlurmdParameters=NUMA_node_as_socket", "other hardware"},
           {"PartitionName=GPU MaxTime=5", "Sublet's own partition"},
           {"PartitionName=a Nodes=gpu[1-", "gpu[1-"},
           {"PartitionName=\"gpu\"", "cannot be a partition name"},
           {"PartitionName=a Prolog=/x", "a partition has no key \"Prolog\""},
           {"PartitionName=a MaxTim=5", "did you mean MaxTime?"},
           {"PartitionName=a Nodes", "write each word as Key=value"},
           {"MaxJobsCount=5", "did you mean MaxJobCount?"},
           {"KillWait=5 Prolog=/x", "goes on after its value"},
           {"MailProg=\"a\" Prolog=\"/x\"", "goes on after its value"},
           {"MailProg=\"a Prolog=/x", "is not Key=value"},
           {"Prolog+=/x", "is not Key=value"},
           {"KillWait=", "is not Key=value"},
           {"", "is not Key=value"},
           {"KillWait=5\nProlog=/x", "not one plain line"},
           {"KillWait=5\tProlog=/x", "not one plain line"},
           {"KillWait=5\\", "not one plain line"},
           {"KillWait=5#6", "not one plain line"},
           {"Include /etc/more.conf", "list its lines here"},
           {"PrologFlags=\"X11\"", "plain words between commas"},
       }) {
    INFO(line);
    CHECK_THAT(refusal(check_extra_line(line, "gpu")).message, Contains(cause));
  }
}

TEST_CASE("a line splits into Slurm's spelling of its key, and its value") {
  const ConfLine line = split_conf_line("schedulerPARAMETERS = bf_interval=60,defer ");
  CHECK(line.key == "SchedulerParameters");
  CHECK(line.value == "bf_interval=60,defer");
  CHECK((is_merged_key(line.key) && !is_merged_key("MaxJobCount")));
}

}  // namespace sublet::controller
