#include "agent/probe/nvidia.h"

#include <array>

namespace sublet::agent {
namespace {

constexpr std::array<std::string_view, 4> kWholeCard{"Disabled", "N/A", "[N/A]", "[Not Supported]"};

// nvidia-smi writes the domain with eight digits, and in upper case.
std::optional<std::string> parse_address(std::string_view text) {
  std::string address = lower(trim(text));
  const Strings parts = split(address, ':');
  if (parts.size() != 3 || address.find_first_not_of("0123456789abcdef:.") != std::string::npos) return std::nullopt;
  while (address.find(':') > 4 && address.starts_with('0')) address.erase(0, 1);
  return address;
}

// The driver and `nvidia-smi -q` both write "Key: value".
void read_fact(std::string_view line, DriverCard& card) {
  const Strings pair = split(line, ':', 2);
  const std::string_view key = trim(pair.front());
  const std::string_view value = trim(pair.back());
  if (key == "GPU UUID") card.uuid = value;
  if (key == "Device Minor" || key == "Minor Number") card.minor = parse_number<unsigned>(value);
  if (key == "GPU Excluded" || key == "Blacklisted") card.excluded = value == "Yes";
}

Result<bool> is_nvidia_card(const sys::Path& device) {
  if (trim(TRY(sys::read_file(device / "vendor"))) != "0x10de") return false;
  const std::string kind = TRY(sys::read_file(device / "class"));
  return kind.starts_with("0x0300") || kind.starts_with("0x0302");
}

}  // namespace

Result<std::vector<BusCard>> read_bus_cards(const sys::Path& root) {
  const sys::Path folder = root / "sys/bus/pci/devices";
  std::vector<BusCard> cards;
  for (const std::string& address : TRY(sys::list_directory(folder))) {
    const auto is_card = is_nvidia_card(folder / address);
    if (!is_card && is_card.error().code != "not_found") return std::unexpected(is_card.error());
    if (!is_card.value_or(false)) continue;
    std::error_code unbound;
    const std::string driver = std::filesystem::read_symlink(folder / address / "driver", unbound).filename();
    if (!driver.contains("vfio") && driver != "pci-stub") cards.push_back({address, driver});
  }
  return cards;
}

Result<std::vector<DriverCard>> read_driver_cards(const sys::Path& root) {
  const sys::Path folder = root / "proc/driver/nvidia/gpus";
  std::vector<DriverCard> cards;
  if (!sys::path_exists(folder)) return cards;
  for (const std::string& name : TRY(sys::list_directory(folder))) {
    cards.push_back({.address = parse_address(name).value_or(name)});
    for (const std::string& line : lines(TRY(sys::read_file(folder / name / "information")))) {
      read_fact(line, cards.back());
    }
  }
  return cards;
}

std::vector<DriverCard> parse_full_query(std::string_view output) {
  std::vector<DriverCard> cards;
  for (const std::string& line : lines(output)) {
    if (const auto address = line.starts_with("GPU ") ? parse_address(line.substr(4)) : std::nullopt) {
      cards.push_back({.address = *address});
    } else if (!cards.empty()) {
      read_fact(line, cards.back());
    }
  }
  return cards;
}

std::optional<ListedCard> parse_listed_card(std::string_view row) {
  Strings fields = split(row, ',');
  for (std::string& field : fields) field = std::string(trim(field));
  if (fields.size() != 5 || !parse_number<unsigned>(fields[0])) return std::nullopt;
  const auto address = parse_address(fields[3]);
  const bool has_uuid = is_made_of(fields[1], "-");
  const bool mig = fields[4] == "Enabled";
  if ((!address && !has_uuid) || (!mig && !includes(kWholeCard, fields[4]))) return std::nullopt;
  return ListedCard{address.value_or(""), has_uuid ? fields[1] : "", fields[2], mig};
}

}  // namespace sublet::agent
