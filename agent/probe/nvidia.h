// Three views of a machine's NVIDIA cards: the PCI bus, the driver, and nvidia-smi. Addresses read "0000:70:00.0".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.h"
#include "common/sys/files.h"

namespace sublet::agent {

struct BusCard {
  std::string address;
  std::string driver;  // Empty where none is bound.
};

// Display and 3D controllers, less those set aside for virtual machines. With no PCI bus, the error "not_found".
Result<std::vector<BusCard>> read_bus_cards(const sys::Path& root);

struct DriverCard {
  std::string address;
  std::string uuid;  // May be missing, or made of question marks.
  std::optional<unsigned> minor;
  bool excluded = false;
};

// From /proc/driver/nvidia/gpus. None where the driver is not loaded.
Result<std::vector<DriverCard>> read_driver_cards(const sys::Path& root);
// The same from `nvidia-smi -q`.
std::vector<DriverCard> parse_full_query(std::string_view output);

struct ListedCard {
  std::string address;
  std::string uuid;
  std::string name;
  bool mig = false;
};

inline constexpr std::string_view kListedFields = "index,uuid,name,pci.bus_id,mig.mode.current";

// One row of those fields. Nothing for any other line, and for a row with an error in place of a value.
std::optional<ListedCard> parse_listed_card(std::string_view row);

}  // namespace sublet::agent
