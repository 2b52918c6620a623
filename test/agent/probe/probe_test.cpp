#include "agent/probe/probe.h"

#include "test/support/results.h"
#include "test/support/scratch_dir.h"

namespace sublet::agent {
namespace {

using Catch::Contains;

constexpr std::string_view kSlurmd =
    "NodeName=h5 CPUs=128 Boards=1 SocketsPerBoard=2 CoresPerSocket=32 ThreadsPerCore=2 RealMemory=2063878 "
    "Gres=gpu:nvidia_a100-sxm4-80gb:8\n"
    "Found gpu:nvidia_a100-sxm4-80gb:8 with Autodetect=nvidia (Substring of gpu name may be used instead)\n"
    "UpTime=0-04:16:42\n";
constexpr std::string_view kL4 = "0, GPU-aaaa, NVIDIA L4, 00000000:0B:00.0, [N/A]\n";
constexpr std::string_view kA100 = "1, GPU-bbbb, NVIDIA A100-SXM4-80GB, 00000000:70:00.0, Disabled\n";

// A scratch root, and what its tools answer, by their first argument. A tool with no answer is not installed.
struct Machine {
  test::ScratchDir root;
  std::map<std::string, Result<sys::Output>> answers{{"-C", sys::Output{.out = std::string(kSlurmd)}}};

  void add_to_bus(const std::string& address, const std::string& driver, std::string_view kind = "0x030200\n") const {
    root.write("sys/bus/pci/devices/" + address + "/vendor", "0x10de\n");
    const sys::Path folder = root.write("sys/bus/pci/devices/" + address + "/class", kind).parent_path();
    if (!driver.empty()) std::filesystem::create_symlink("../../drivers/" + driver, folder / "driver");
  }

  void add_card(const std::string& address, int minor, std::string_view more = "GPU Excluded:\t No\n") const {
    add_to_bus(address, "nvidia");
    root.write(fmt::format("dev/nvidia{}", minor), "");
    root.write("proc/driver/nvidia/gpus/" + address + "/information",
               fmt::format("Model: \t\t Unknown\nBus Location: \t {}\nDevice Minor: \t {}\n{}", address, minor, more));
  }

  // Two cards whose indexes are not their minors.
  void add_cards() {
    add_card("0000:0b:00.0", 1);
    add_card("0000:70:00.0", 0);
    list(fmt::format("{}{}", kL4, kA100));
  }

  void answer_query(Result<sys::Output> answer) {
    answers["--query-gpu=index,uuid,name,pci.bus_id,mig.mode.current"] = std::move(answer);
  }
  void list(std::string_view out, int status = 0) { answer_query(sys::Output{status, std::string(out)}); }
  void remove(const std::string& path) const { std::filesystem::remove_all(root.path() / path); }

  Probe probe() const {
    return probe_machine(root.path(), [&](const sys::Command& command) -> Result<sys::Output> {
      CHECK(command.deadline == 20s);
      const auto answer = answers.find(command.argv.at(1));
      return answer == answers.end() ? fail("not_found", "no such program") : answer->second;
    });
  }

  v1::Hardware hardware() const {
    const Probe found = probe();
    for (const v1::Hold& hold : found.holds) FAIL(hold.message());
    return found.hardware.value();
  }

  std::string gpus() const {
    const v1::Hardware found = hardware();
    Strings each;
    for (const v1::Gpu& gpu : found.gpus()) each.push_back(gpu.type() + " " + gpu.file() + " " + gpu.pci_address());
    return join(each, ", ");
  }

  std::string cpus() const {
    const v1::Hardware found = hardware();
    return fmt::format("{} = {}x{}x{}x{}, {} of {} MiB", found.cpus(), found.boards(), found.sockets_per_board(),
                       found.cores_per_socket(), found.threads_per_core(), found.memory_mib(),
                       found.memory_total_mib());
  }

  // The one hold of a failed probe.
  v1::Hold failure(std::string_view code) const {
    const Probe found = probe();
    CHECK_FALSE(found.hardware);
    REQUIRE(found.holds.size() == 1);
    CHECK(found.holds[0].code() == code);
    CHECK((found.holds[0].blocks() == "jobs" && !found.holds[0].remedy().empty()));
    return found.holds[0];
  }
};

constexpr std::string_view kBothCards = "a100 /dev/nvidia0 0000:70:00.0, l4 /dev/nvidia1 0000:0b:00.0";

}  // namespace

TEST_CASE_METHOD(Machine, "CPUs and memory are slurmd's, less the margin") {
  CHECK(cpus() == "128 = 1x2x32x2, 2022400 of 2063878 MiB");
  CHECK(probe().from_slurmd);
}

TEST_CASE_METHOD(Machine, "an irregular processor offers its largest regular part") {
  const auto [counts, offered] = GENERATE(std::pair("CPUs=24 CoresPerSocket=16 ThreadsPerCore=1", "16 = 1x1x16x1"),
                                          std::pair("CPUs=15 CoresPerSocket=8 ThreadsPerCore=2", "14 = 1x1x7x2"));
  answers["-C"] = sys::Output{.out = fmt::format("NodeName=h Boards=1 SocketsPerBoard=1 {} RealMemory=2000", counts)};
  CHECK_THAT(cpus(), Catch::StartsWith(offered));
}

TEST_CASE_METHOD(Machine, "without slurmd, CPUs and memory are the kernel's") {
  answers.clear();
  failure("cpu_probe_failed");
  for (int cpu = 0; cpu < 12; ++cpu) {
    const std::string topology = fmt::format("sys/devices/system/cpu/cpu{}/topology/", cpu);
    root.write(topology + "physical_package_id", fmt::format("{}\n", cpu % 6 / 3));
    root.write(topology + "thread_siblings_list", fmt::format("{},{}\n", cpu % 6, cpu % 6 + 6));
  }
  root.write("sys/devices/system/cpu/cpu12/online", "0\n");
  root.write("sys/devices/system/cpu/possible", "0-12\n");
  root.write("proc/meminfo", "MemTotal:        2048100 kB\nMemFree:  5 kB\n");
  CHECK(cpus() == "12 = 1x2x3x2, 1744 of 2000 MiB");
  CHECK_FALSE(probe().from_slurmd);
}

TEST_CASE_METHOD(Machine, "a slurmd that fails is not passed over for the kernel's view") {
  answers["-C"] = sys::Output{.status = 1, .err = "fatal: no hwloc"};
  CHECK_THAT(failure("cpu_probe_failed").message(), Contains("fatal: no hwloc"));
  answers["-C"] = sys::Output{.out = "NodeName=h CPUs=2 Boards=0\n"};
  CHECK_THAT(failure("cpu_probe_failed").message(), Contains("no Boards"));
  answers["-C"] = fail("timed_out", "too slow");
  CHECK_FALSE(failure("cpu_probe_failed").needs_admin());
}

TEST_CASE_METHOD(Machine, "a GPU's device file comes from its minor, not its index") {
  add_cards();
  CHECK(gpus() == kBothCards);
  CHECK(hardware().gpus(0).uuid() == "GPU-bbbb");
}

TEST_CASE_METHOD(Machine, "a card is matched by UUID where nvidia-smi has no address, and an excluded one is skipped") {
  add_card("0000:0b:00.0", 10, "GPU UUID: \t GPU-aaaa\n");
  add_card("0000:70:00.0", 2);
  add_card("0000:71:00.0", 3, "GPU Excluded:\t Yes\n");
  list(fmt::format("0, GPU-aaaa, NVIDIA L4, [N/A], [N/A]\n{}", kA100));
  CHECK(gpus() == "a100 /dev/nvidia2 0000:70:00.0, l4 /dev/nvidia10 0000:0b:00.0");
}

TEST_CASE_METHOD(Machine, "where /proc has no entries, the minors come from nvidia-smi -q") {
  add_cards();
  remove("proc");
  answers["-q"] = sys::Output{.out =
                                  "Attached GPUs : 2\nGPU 00000000:0B:00.0\n    GPU UUID     : GPU-aaaa\n"
                                  "    Minor Number : 1\n\nGPU 00000000:70:00.0\n    Minor Number : 0\n"};
  CHECK(gpus() == kBothCards);
  answers["-q"] = sys::Output{.out = "GPU 00000000:0B:00.0\n    Minor Number : N/A\n"};
  CHECK_THAT(failure("gpu_probe_failed").message(), Contains("0000:0b:00.0"));
}

TEST_CASE_METHOD(Machine, "a machine has no GPUs only when its bus shows none") {
  CHECK(gpus().empty());
  list("No devices were found\n", 6);
  failure("gpu_probe_failed");
  add_to_bus("0000:05:00.0", "", "0x068000\n");
  add_to_bus("0000:06:00.0", "vfio-pci");
  CHECK(gpus().empty());
  add_to_bus("0000:07:00.0", GENERATE("", "nouveau"));
  CHECK_THAT(failure("gpu_probe_failed").message(), Contains("0000:07:00.0") && Contains("driver"));
}

TEST_CASE_METHOD(Machine, "a lost card or an error line fails the probe, and names the card") {
  add_cards();
  for (const auto& [out, status, named] : std::vector<std::tuple<std::string, int, std::string>>{
           {"Unable to determine the device handle for GPU 0000:0B:00.0: Unknown Error\n", 255, "0000:0B:00.0"},
           {fmt::format("{}Unable to determine the device handle for GPU0000:70:00.0: Unknown Error\n", kL4), 0,
            ":70:"},
           {std::string(kL4), 0, "0000:70:00.0"},
           {fmt::format("{}1, GPU-bbbb, [Unknown Error], 00000000:70:00.0, Disabled\n", kL4), 0, "0000:70:00.0"},
           {fmt::format("{}1, GPU-bbbb, NVIDIA A100, 00000000:70:00.0, [GPU is lost]\n", kL4), 0, ":70:"},
           {fmt::format("{}{}{}", kL4, kA100, kA100), 0, "/dev/nvidia0"},
           {"No devices were found\n", 6, "0000:0b:00.0"},
           {"", 0, "nothing"},
       }) {
    list(out, status);
    CHECK_THAT(failure("gpu_probe_failed").message(), Contains(named));
  }
}

TEST_CASE_METHOD(Machine, "cards with a missing, hung or mismatched nvidia-smi are not zero GPUs") {
  add_cards();
  list("Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 550.90\n", 18);
  CHECK_THAT(failure("gpu_driver_mismatch").remedy(), Contains("reboot"));
  answer_query(fail("timed_out", "too slow"));
  CHECK_FALSE(failure("gpu_probe_failed").needs_admin());
  answer_query(fail("not_found", "no such program"));
  CHECK_THAT(failure("gpu_probe_failed").message(), Contains("no nvidia-smi"));
}

TEST_CASE_METHOD(Machine, "a card in MIG mode is never offered whole") {
  add_cards();
  list(fmt::format("{}1, GPU-bbbb, NVIDIA A100-SXM4-80GB, 00000000:70:00.0, Enabled\n", kL4));
  const v1::Hold hold = failure("gpu_mig_enabled");
  CHECK(hold.needs_admin());
  CHECK_THAT(hold.remedy(), Contains("nvidia-smi -i 0000:70:00.0 -mig 0"));
}

TEST_CASE_METHOD(Machine, "a device file that is not there yet is awaited") {
  add_cards();
  remove("dev/nvidia0");
  const Probe found = probe();
  CHECK(found.hardware.value().gpus_size() == 2);
  REQUIRE(found.holds.size() == 1);
  CHECK((found.holds[0].code() == "gpu_device_missing" && !found.holds[0].needs_admin()));
  list(kL4);
  CHECK_THAT(failure("gpu_device_missing").message(), Contains("/dev/nvidia0"));
}

TEST_CASE_METHOD(Machine, "cgroups are version 2 only where that is the whole tree") {
  const auto seen = [&](const std::string& mounts) {
    root.write("proc/self/mounts", mounts);
    const v1::Cgroups cgroups = probe().cgroups;
    return fmt::format("v{}{}{}", cgroups.version(), cgroups.memory() ? " memory" : "",
                       cgroups.cpuset() ? " cpuset" : "");
  };
  const std::string hybrid =
      "tmpfs /sys/fs/cgroup tmpfs ro 0 0\ncgroup2 /sys/fs/cgroup/unified cgroup2 rw 0 0\n"
      "cgroup /sys/fs/cgroup/cpuset cgroup rw,relatime,cpuset 0 0\n";
  root.write("sys/fs/cgroup/cgroup.controllers", "cpu io memory pids\n");
  CHECK(seen(hybrid) == "v1 cpuset");
  CHECK(seen(hybrid + "cgroup /sys/fs/cgroup/memory cgroup rw,memory 0 0\n") == "v1 memory cpuset");
  CHECK(seen(hybrid + "cgroup2 /sys/fs/cgroup cgroup2 rw,memory_recursiveprot 0 0\n") == "v2 memory");
  CHECK(seen("proc /proc proc rw 0 0\n") == "v0");
}

}  // namespace sublet::agent
