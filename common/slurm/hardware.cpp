#include "common/slurm/hardware.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "common/base/text.h"

namespace sublet::slurm {
namespace {

constexpr uint32_t kMaxCpus = 65533;  // Slurm counts them in 16 bits, and keeps the top two values for itself.
constexpr size_t kMaxTypeBytes = 63;
constexpr size_t kMaxLabelBytes = 200;
constexpr std::string_view kDevicePrefix = "/dev/nvidia";

std::unexpected<Error> unfit(std::string_view cause) {
  return fail("invalid_hardware", "the hardware cannot be described to Slurm: {}", cause);
}

std::string topology_of(const v1::Hardware& hardware) {
  return fmt::format("{} x {} x {} x {}", hardware.boards(), hardware.sockets_per_board(), hardware.cores_per_socket(),
                     hardware.threads_per_core());
}

Result<> check_cpus(const v1::Hardware& hardware) {
  if (hardware.cpus() < 1 || hardware.cpus() > kMaxCpus) {
    return unfit(fmt::format("it has {} CPUs, and Slurm takes 1 to {}", hardware.cpus(), kMaxCpus));
  }
  uint64_t product = 1;
  for (const uint32_t factor :
       {hardware.boards(), hardware.sockets_per_board(), hardware.cores_per_socket(), hardware.threads_per_core()}) {
    product = std::min<uint64_t>(product * factor, kMaxCpus + 1);
  }
  if (product == hardware.cpus()) return {};
  return unfit(fmt::format("it has {} CPUs, but boards x sockets x cores x threads is {}", hardware.cpus(),
                           topology_of(hardware)));
}

bool is_gpu_type(std::string_view type) {
  // Slurm would read a type that begins with a digit as a count.
  return type.size() <= kMaxTypeBytes && is_made_of(type, "-_.") && lower(type) == type && type[0] >= 'a';
}

bool is_device_file(std::string_view file) {
  if (!file.starts_with(kDevicePrefix)) return false;
  const auto minor = parse_number<uint8_t>(file.substr(kDevicePrefix.size()));
  return minor && file == fmt::format("{}{}", kDevicePrefix, *minor);
}

Result<> check_gpu(const v1::Gpu& gpu) {
  if (!is_gpu_type(gpu.type())) return unfit(quote(gpu.type()) + " is not a GPU type such as h100");
  if (!is_device_file(gpu.file())) return unfit(quote(gpu.file()) + " is not a device file such as /dev/nvidia0");
  for (const std::string& label : {gpu.name(), gpu.uuid(), gpu.pci_address()}) {
    if (one_line(label, kMaxLabelBytes) != label) {
      return unfit(fmt::format("{} has {} where one short line belongs", gpu.file(), quote(label)));
    }
  }
  return {};
}

// By the steadiest mark that both have: a lost card makes the driver renumber the others at the next boot.
bool is_same_card(const v1::Gpu& left, const v1::Gpu& right) {
  if (left.type() != right.type()) return false;
  if (!left.pci_address().empty() && !right.pci_address().empty()) return left.pci_address() == right.pci_address();
  return left.file() == right.file();
}

void add_missing_gpus(const v1::Hardware& kept, const v1::Hardware& reported, Strings& losses) {
  std::map<std::string, int> shortfall;
  for (const v1::Gpu& gpu : kept.gpus()) ++shortfall[gpu.type()];
  for (const v1::Gpu& gpu : reported.gpus()) --shortfall[gpu.type()];
  for (const v1::Gpu& gpu : kept.gpus()) {
    const auto matches = [&](const v1::Gpu& other) { return is_same_card(gpu, other); };
    if (shortfall[gpu.type()] <= 0 || std::ranges::any_of(reported.gpus(), matches)) continue;
    const std::string place = gpu.pci_address().empty() ? "" : ", " + gpu.pci_address();
    losses.push_back(fmt::format("GPU {} ({}{}) is missing", gpu.file(), gpu.type(), place));
    shortfall[gpu.type()] -= 1;
  }
  for (const auto& [type, count] : shortfall) {
    if (count > 0) losses.push_back(fmt::format("{} fewer GPUs of type {} are there", count, type));
  }
}

// "h100 at /dev/nvidia0, h100 at /dev/nvidia1", whatever their order.
std::string gpus_of(const v1::Hardware& hardware) {
  std::set<std::string> gpus;
  for (const v1::Gpu& gpu : hardware.gpus()) gpus.insert(gpu.type() + " at " + gpu.file());
  return gpus.empty() ? "none" : join(gpus, ", ");
}

template <typename T>
std::string went(std::string_view what, const T& from, const T& to, std::string_view unit = "") {
  return fmt::format("{} went from {} to {}{}", what, from, to, unit);
}

Strings losses_of(const v1::Hardware& kept, const v1::Hardware& reported) {
  Strings losses;
  if (reported.cpus() < kept.cpus()) losses.push_back(went("CPUs", kept.cpus(), reported.cpus()));
  if (reported.memory_total_mib() < kept.memory_mib()) {
    losses.push_back(
        fmt::format("memory is {} MiB, and Slurm expects {} MiB", reported.memory_total_mib(), kept.memory_mib()));
  }
  add_missing_gpus(kept, reported, losses);
  return losses;
}

Strings changes_of(const v1::Hardware& kept, const v1::Hardware& reported) {
  Strings changes;
  if (reported.cpus() != kept.cpus()) {
    changes.push_back(went("CPUs", kept.cpus(), reported.cpus()));
  } else if (topology_of(reported) != topology_of(kept)) {
    changes.push_back(went("boards x sockets x cores x threads", topology_of(kept), topology_of(reported)));
  }
  if (uint64_t{reported.memory_total_mib()} * 100 > uint64_t{kept.memory_total_mib()} * 105) {
    changes.push_back(went("memory", kept.memory_total_mib(), reported.memory_total_mib(), " MiB"));
  }
  if (reported.gpus_size() != kept.gpus_size()) {
    changes.push_back(went("GPUs", kept.gpus_size(), reported.gpus_size()));
  } else if (gpus_of(reported) != gpus_of(kept)) {
    changes.push_back(went("GPUs", gpus_of(kept), gpus_of(reported)));
  }
  return changes;
}

}  // namespace

uint32_t memory_with_margin(uint32_t total_mib) {
  const uint32_t margin = std::min(std::max(total_mib / 50, 256U), total_mib / 4);
  const uint32_t step = std::clamp(std::bit_floor(total_mib / 64), 1U, 1024U);
  return (total_mib - margin) / step * step;
}

Result<> check_hardware(const v1::Hardware& hardware) {
  TRY(check_cpus(hardware));
  if (hardware.memory_mib() < 1 || hardware.memory_mib() > hardware.memory_total_mib()) {
    return unfit(
        fmt::format("it offers {} of its {} MiB of memory", hardware.memory_mib(), hardware.memory_total_mib()));
  }
  if (hardware.gpus_size() > kMaxGpus) {
    return unfit(fmt::format("it has {} GPUs, and the limit is {}", hardware.gpus_size(), kMaxGpus));
  }
  std::set<std::string> files;
  for (const v1::Gpu& gpu : hardware.gpus()) {
    TRY(check_gpu(gpu));
    if (!files.insert(gpu.file()).second) return unfit("two GPUs have the device file " + gpu.file());
  }
  return {};
}

HardwareChange compare_hardware(const v1::Hardware& kept, const v1::Hardware& reported) {
  if (const Strings losses = losses_of(kept, reported); !losses.empty()) {
    return {HardwareChange::shrunk, join(losses, "; ")};
  }
  const Strings changes = changes_of(kept, reported);
  return {changes.empty() ? HardwareChange::same : HardwareChange::changed, join(changes, "; ")};
}

}  // namespace sublet::slurm
