#include "common/slurm/hardware.h"

#include "test/support/results.h"

namespace sublet::slurm {
namespace {

using test::refusal;
using Edit = std::function<void(v1::Hardware&)>;

void set_memory(v1::Hardware& hardware, uint32_t total_mib) {
  hardware.set_memory_total_mib(total_mib);
  hardware.set_memory_mib(memory_with_margin(total_mib));
}

void add_gpu(v1::Hardware& hardware, const std::string& type) {
  const int minor = hardware.gpus_size();
  v1::Gpu& gpu = *hardware.add_gpus();
  gpu.set_type(type);
  gpu.set_file(fmt::format("/dev/nvidia{}", minor));
  gpu.set_pci_address(fmt::format("0000:7{}:00.0", minor));
}

v1::Hardware machine(const Edit& edit = [](v1::Hardware&) {}) {
  v1::Hardware hardware;
  hardware.set_cpus(96);
  hardware.set_boards(1);
  hardware.set_sockets_per_board(2);
  hardware.set_cores_per_socket(24);
  hardware.set_threads_per_core(2);
  set_memory(hardware, 257600);
  for (const char* type : {"h100", "h100", "l4"}) add_gpu(hardware, type);
  edit(hardware);
  return hardware;
}

std::string verdict(const Edit& edit) {
  const HardwareChange change = compare_hardware(machine(), machine(edit));
  return std::array{"same", "changed: ", "shrunk: "}.at(change.kind) + change.description;
}

}  // namespace

TEST_CASE("memory is declared with a margin, so that small drift changes nothing") {
  CHECK(memory_with_margin(257600) == 251904);
  CHECK(memory_with_margin(257599) == 251904);
  CHECK(memory_with_margin(65536) <= 63600);
  CHECK(memory_with_margin(2000) == 1744);
  CHECK(memory_with_margin(200) == 150);
  for (uint64_t total = 1024; total <= UINT32_MAX; total += total / 7) {
    const uint64_t margin = total - memory_with_margin(static_cast<uint32_t>(total));
    CHECK((margin >= 256 && margin >= total / 50 && margin <= 256 + total / 25));
  }
}

TEST_CASE("hardware that would corrupt Slurm's files is refused") {
  CHECK(check_hardware(machine()));
  CHECK(check_hardware(machine([](auto& h) { h.clear_gpus(); })));
  CHECK_FALSE(check_hardware({}));
  for (const Edit& edit : std::vector<Edit>{
           [](auto& h) { h.set_threads_per_core(1); },
           [](auto& h) { h.set_boards(0x80000001); },
           [](auto& h) { h.set_memory_mib(0); },
           [](auto& h) { h.set_memory_mib(257601); },
           [](auto& h) { h.mutable_gpus(0)->set_name("H100\x1b[2J"); },
           [](auto& h) {
             while (h.gpus_size() <= kMaxGpus) add_gpu(h, "t4");
           },
       }) {
    CHECK(refusal(check_hardware(machine(edit))).code == "invalid_hardware");
  }
  for (const char* type : {"", "h100\nProlog=/x", "h100:8", "h100,l4", "H100", "3090"}) {
    CHECK_FALSE(check_hardware(machine([&](auto& h) { h.mutable_gpus(0)->set_type(type); })));
  }
  for (const char* file : {"", "/dev/nvidia1", "/dev/nvidia01", "/dev/nvidiactl", "/dev/nvidia[0-1]", "/dev/sda"}) {
    CHECK_FALSE(check_hardware(machine([&](auto& h) { h.mutable_gpus(0)->set_file(file); })));
  }
}

TEST_CASE("drifting memory and a replaced card are the same hardware") {
  CHECK(verdict([](auto& h) { set_memory(h, 251904); }) == "same");
  CHECK(verdict([](auto& h) { set_memory(h, 270480); }) == "same");
  CHECK(verdict([](auto& h) { h.mutable_gpus(0)->set_uuid("GPU-new"); }) == "same");
}

TEST_CASE("hardware that shrinks is told with both numbers, or with the missing card") {
  CHECK(verdict([](auto& h) { h.set_cpus(48); }) == "shrunk: CPUs went from 96 to 48");
  CHECK(verdict([](auto& h) { set_memory(h, 251903); }) ==
        "shrunk: memory is 251903 MiB, and Slurm expects 251904 MiB");
  CHECK(verdict([](auto& h) { h.mutable_gpus(2)->set_type("l40s"); }) ==
        "shrunk: GPU /dev/nvidia2 (l4, 0000:72:00.0) is missing");
  CHECK(verdict([](auto& h) {
          h.mutable_gpus()->DeleteSubrange(0, 1);
          h.mutable_gpus(0)->set_file("/dev/nvidia0");
          h.mutable_gpus(1)->set_file("/dev/nvidia1");
        }) == "shrunk: GPU /dev/nvidia0 (h100, 0000:70:00.0) is missing");
}

TEST_CASE("hardware that grows or is rearranged has changed") {
  CHECK(verdict([](auto& h) { h.set_cpus(192); }) == "changed: CPUs went from 96 to 192");
  CHECK(verdict([](auto& h) { set_memory(h, 270481); }) == "changed: memory went from 257600 to 270481 MiB");
  CHECK(verdict([](auto& h) { add_gpu(h, "l4"); }) == "changed: GPUs went from 3 to 4");
  CHECK(verdict([](auto& h) {
          h.set_sockets_per_board(4);
          h.set_cores_per_socket(12);
        }) == "changed: boards x sockets x cores x threads went from 1 x 2 x 24 x 2 to 1 x 4 x 12 x 2");
  CHECK_THAT(verdict([](auto& h) { h.mutable_gpus(0)->mutable_file()->swap(*h.mutable_gpus(2)->mutable_file()); }),
             Catch::StartsWith("changed: GPUs") && Catch::Contains("l4 at /dev/nvidia0"));
}

}  // namespace sublet::slurm
