#include <algorithm>

#include "agent/probe/gpu_type.h"
#include "agent/probe/nvidia.h"
#include "agent/probe/parts.h"
#include "common/base/messages.h"

namespace sublet::agent {
namespace {

// nvidia-smi's exit statuses.
constexpr int kNoDevices = 6;
constexpr int kNoDriver = 9;

constexpr std::string_view kCheckCard =
    "see `nvidia-smi` and `dmesg` on the machine; a lost card needs a reboot or repair";

std::unexpected<v1::Hold> failed(std::string_view message, std::string_view remedy = kCheckCard) {
  return std::unexpected(admin_hold("gpu_probe_failed", blocks::kJobs, message, remedy));
}

template <typename T>
Probed<T> or_hold(Result<T> result) {
  if (result) return std::move(*result);
  const auto make = result.error().code == "timed_out" ? passing_hold : admin_hold;
  return std::unexpected(
      make("gpu_probe_failed", blocks::kJobs, "cannot list the GPUs: " + result.error().message, kCheckCard));
}

std::string device_file(unsigned minor) { return fmt::format("/dev/nvidia{}", minor); }

bool is_same_card(const ListedCard& listed, const DriverCard& card) {
  return listed.address == card.address || (!listed.uuid.empty() && listed.uuid == card.uuid);
}

// A card that another driver has, or none, would go unseen by the other two views.
Probed<> check_drivers(const std::vector<BusCard>& bus, const std::vector<DriverCard>& known) {
  for (const BusCard& card : bus) {
    if (card.driver == "nvidia" || std::ranges::count(known, card.address, &DriverCard::address) > 0) continue;
    return failed(fmt::format("the NVIDIA card at {} has {}", card.address,
                              card.driver.empty() ? "no driver" : "the " + card.driver + " driver, not NVIDIA's"),
                  "install and load NVIDIA's driver; to keep a card out of Slurm, bind it to pci-stub");
  }
  return {};
}

std::unexpected<v1::Hold> complaint(std::string_view said) {
  if (!said.contains("version mismatch")) return failed("nvidia-smi says: " + one_line(said, 300));
  return std::unexpected(
      admin_hold("gpu_driver_mismatch", blocks::kJobs,
                 "NVIDIA's libraries are not those of the loaded driver, as happens after an upgrade",
                 "reboot the machine once its jobs have ended"));
}

// What is neither a row nor a sign of having no cards is a complaint. A lost card is told of among the others' rows.
Probed<std::vector<ListedCard>> listed_cards(const sys::Output& output) {
  std::vector<ListedCard> cards;
  if (output.status == kNoDevices && (output.out + output.err).starts_with("No devices")) return cards;
  for (const std::string& line : lines(output.out)) {
    const auto card = parse_listed_card(line);
    if (!card) return complaint(line);
    cards.push_back(*card);
  }
  if (output.status == 0 && !cards.empty() && !output.err.contains("Unable to")) return cards;
  return complaint(output.err.empty() ? fmt::format("nothing, with status {}", output.status) : output.err);
}

Probed<> check_none_lost(const sys::Path& root, const std::vector<DriverCard>& known,
                         const std::vector<ListedCard>& listed) {
  for (const DriverCard& card : known) {
    const auto matches = [&](const ListedCard& each) { return is_same_card(each, card); };
    if (card.excluded || std::ranges::any_of(listed, matches)) continue;
    if (card.minor && !sys::path_exists(root / device_file(*card.minor).substr(1))) {
      return std::unexpected(device_missing_hold(device_file(*card.minor)));
    }
    return failed(fmt::format("the driver has a GPU at {}, but nvidia-smi does not list it", card.address));
  }
  return {};
}

Probed<v1::Gpu> whole_gpu(const ListedCard& listed, const DriverCard& card) {
  const std::string label = fmt::format("the GPU at {} ({})", card.address, one_line(listed.name, 100));
  if (listed.mig) {
    return std::unexpected(admin_hold(
        "gpu_mig_enabled", blocks::kJobs, label + " is in MIG mode, and Sublet offers only whole cards",
        fmt::format("turn MIG off with `nvidia-smi -i {} -mig 0`, or leave this machine out of Slurm", card.address)));
  }
  const auto type = gpu_type(listed.name);
  if (!type || !card.minor) return failed(fmt::format("{} gives no {}", label, type ? "device number" : "name"));
  v1::Gpu gpu;
  gpu.set_type(*type);
  gpu.set_file(device_file(*card.minor));
  gpu.set_name(one_line(listed.name, 100));
  gpu.set_uuid(listed.uuid);
  gpu.set_pci_address(card.address);
  return gpu;
}

// nvidia-smi's index is not the number in /dev/nvidiaN, which only the driver's view has.
Probed<std::vector<v1::Gpu>> join_views(const std::vector<ListedCard>& listed, const std::vector<DriverCard>& known) {
  std::vector<v1::Gpu> gpus;
  for (const ListedCard& each : listed) {
    const auto card = std::ranges::find_if(known, [&](const DriverCard& other) { return is_same_card(each, other); });
    if (card == known.end()) {
      return failed(fmt::format("nvidia-smi lists a GPU at {} that the driver does not have", each.address));
    }
    if (!card->excluded) gpus.push_back(TRY(whole_gpu(each, *card)));
  }
  std::ranges::sort(gpus, {}, [](const v1::Gpu& gpu) { return std::pair(gpu.file().size(), gpu.file()); });
  return gpus;
}

bool has_none_to_offer(const std::vector<BusCard>& bus, const std::vector<DriverCard>& known) {
  const auto is_known = [&](const BusCard& card) {
    return std::ranges::count(known, card.address, &DriverCard::address) > 0;
  };
  return std::ranges::all_of(known, &DriverCard::excluded) && std::ranges::all_of(bus, is_known);
}

}  // namespace

v1::Hold device_missing_hold(std::string_view file) {
  return passing_hold("gpu_device_missing", blocks::kJobs, fmt::format("waiting for {} to appear", file),
                      "if it stays away, enable nvidia-persistenced, which makes the device files at boot");
}

Probed<std::vector<v1::Gpu>> probe_gpus(const sys::Path& root, const sys::Runner& run) {
  // First, since running it loads the driver.
  const auto answer =
      run({.argv = {"nvidia-smi", fmt::format("--query-gpu={}", kListedFields), "--format=csv,noheader"},
           .deadline = kProbeDeadline});
  const bool has_bus = sys::path_exists(root / "sys/bus/pci/devices");
  const auto bus = has_bus ? TRY(or_hold(read_bus_cards(root))) : std::vector<BusCard>();
  auto known = TRY(or_hold(read_driver_cards(root)));
  TRY(check_drivers(bus, known));

  const bool absent = !answer && answer.error().code == "not_found";
  // A machine without cards may have NVIDIA's tools from a shared image. Then the bus is the witness, not the error.
  const bool idle = has_bus && answer && (answer->status == kNoDevices || answer->status == kNoDriver);
  if ((absent || idle) && has_none_to_offer(bus, known)) return {};
  if (absent) return failed("this machine has NVIDIA cards but no nvidia-smi", "install it from the driver's packages");

  const auto listed = TRY(listed_cards(TRY(or_hold(answer))));
  if (known.empty() && !listed.empty()) {
    known = parse_full_query(TRY(or_hold(run({.argv = {"nvidia-smi", "-q"}, .deadline = kProbeDeadline}))).out);
  }
  TRY(check_none_lost(root, known, listed));
  if (listed.empty()) return complaint(answer->out + answer->err);
  return join_views(listed, known);
}

}  // namespace sublet::agent
