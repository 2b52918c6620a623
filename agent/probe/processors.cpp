#include <algorithm>
#include <set>

#include "agent/probe/parts.h"
#include "common/slurm/hardware.h"

namespace sublet::agent {
namespace {

Result<uint32_t> number_after(std::string_view key, const Strings& said) {
  for (const std::string& word : said) {
    const Strings pair = split(word, '=', 2);
    const auto number = parse_number<uint32_t>(pair.back());
    if (pair.front() == key && number > 0U) return *number;
  }
  return fail("cpu_probe_failed", "`slurmd -C` gave no {}", key);
}

Result<v1::Hardware> from_slurmd(const sys::Output& output) {
  const Strings found = lines(output.out);
  const auto line = std::ranges::find_if(found, [](const std::string& each) { return each.starts_with("NodeName="); });
  if (output.status != 0 || line == found.end()) {
    return fail("cpu_probe_failed", "`slurmd -C` exited with status {} and said: {}", output.status,
                one_line(output.err + output.out, 300));
  }
  const Strings said = words(*line);
  v1::Hardware hardware;
  hardware.set_cpus(TRY(number_after("CPUs", said)));
  hardware.set_boards(TRY(number_after("Boards", said)));
  hardware.set_sockets_per_board(TRY(number_after("SocketsPerBoard", said)));
  hardware.set_cores_per_socket(TRY(number_after("CoresPerSocket", said)));
  hardware.set_threads_per_core(TRY(number_after("ThreadsPerCore", said)));
  hardware.set_memory_total_mib(TRY(number_after("RealMemory", said)));
  return hardware;
}

Result<uint32_t> kernel_memory_mib(const sys::Path& meminfo) {
  for (const std::string& line : lines(TRY(sys::read_file(meminfo)))) {
    const Strings fields = words(line);
    const auto kib = fields.size() == 3 && fields[0] == "MemTotal:" ? parse_number<uint64_t>(fields[1]) : std::nullopt;
    if (kib) return static_cast<uint32_t>(*kib / 1024);
  }
  return fail("cpu_probe_failed", "{} has no MemTotal", meminfo.native());
}

Result<v1::Hardware> from_kernel(const sys::Path& root) {
  const sys::Path folder = root / "sys/devices/system/cpu";
  v1::Hardware hardware;
  std::set<std::string> sockets;
  std::set<std::string> cores;
  for (const std::string& name : TRY(sys::list_directory(folder))) {
    const sys::Path topology = folder / name / "topology";  // An offline CPU has none.
    if (!name.starts_with("cpu") || !sys::path_exists(topology)) continue;
    sockets.insert(TRY(sys::read_file(topology / "physical_package_id")));
    cores.insert(TRY(sys::read_file(topology / "thread_siblings_list")));
    hardware.set_cpus(hardware.cpus() + 1);
  }
  if (cores.empty()) return fail("cpu_probe_failed", "{} lists no CPU", folder.native());
  hardware.set_boards(1);
  hardware.set_sockets_per_board(static_cast<uint32_t>(sockets.size()));
  hardware.set_cores_per_socket(static_cast<uint32_t>(cores.size() / sockets.size()));
  hardware.set_threads_per_core(static_cast<uint32_t>(hardware.cpus() / cores.size()));
  hardware.set_memory_total_mib(TRY(kernel_memory_mib(root / "proc/meminfo")));
  return hardware;
}

// With cores of two kinds, or CPUs offline, the count is not the product of the topology. slurm.conf needs them equal,
// and a node may have more than it declares, so this offers the largest regular part.
void make_regular(v1::Hardware& hardware) {
  const uint32_t sockets = hardware.boards() * hardware.sockets_per_board();
  const uint32_t room =
      hardware.cpus() / hardware.boards() / hardware.sockets_per_board() / hardware.threads_per_core();
  hardware.set_cores_per_socket(std::min(hardware.cores_per_socket(), room));
  hardware.set_cpus(sockets * hardware.cores_per_socket() * hardware.threads_per_core());
}

}  // namespace

Result<Processors> probe_processors(const sys::Path& root, const sys::Runner& run) {
  const auto output = run({.argv = {"slurmd", "-C"}, .deadline = kProbeDeadline});
  if (!output && output.error().code != "not_found") return std::unexpected(output.error());
  v1::Hardware hardware = TRY(output ? from_slurmd(*output) : from_kernel(root));
  make_regular(hardware);
  hardware.set_memory_mib(slurm::memory_with_margin(hardware.memory_total_mib()));
  TRY(slurm::check_hardware(hardware));
  return Processors{std::move(hardware), output.has_value()};
}

}  // namespace sublet::agent
