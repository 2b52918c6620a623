#include "controller/settings/units.h"

#include "common/base/text.h"

namespace sublet::controller {
namespace {

constexpr size_t kMaxUnitName = 255;

constexpr std::string_view kOwnerTypes = "service socket timer path";
constexpr std::string_view kOtherTypes = "target mount automount swap device scope slice";

// Each also stands for the names that go on with "-" or "@".
constexpr std::string_view kVitalFamilies = "sublet systemd dbus";
constexpr std::string_view kVitalUnits =
    "slurmd slurmctld slurmdbd munge mariadb mysql mysqld ssh sshd networking NetworkManager";

std::string_view type_of(std::string_view name) {
  return name.contains('.') ? name.substr(name.rfind('.') + 1) : std::string_view();
}

bool is_vital(std::string_view stem) {
  return includes(words(kVitalFamilies), stem.substr(0, stem.find_first_of("-@"))) ||
         includes(words(kVitalUnits), stem.substr(0, stem.find('@')));
}

std::unexpected<Error> unfit(std::string_view name, std::string_view cause) {
  return fail("invalid_settings", "{} {}", quote(name), cause);
}

}  // namespace

std::string full_unit_name(std::string_view name) {
  const bool has_type = includes(words(kOwnerTypes), type_of(name)) || includes(words(kOtherTypes), type_of(name));
  return std::string(name) + (has_type ? "" : ".service");
}

Result<> check_owner_unit(std::string_view name) {
  const std::string unit = full_unit_name(name);
  const std::string_view type = type_of(unit);
  const std::string stem = unit.substr(0, unit.rfind('.'));
  if (unit.size() > kMaxUnitName || !is_made_of(unit, ":-_.\\@") || !is_made_of(unit.substr(0, 1), "_")) {
    return unfit(name, "is not the name of a systemd unit; write one like vllm.service, and several as a list");
  }
  // A target's condition does not hold back the units that it wants.
  if (!includes(words(kOwnerTypes), type)) {
    return unfit(name, "is of a type that cannot be barred; name each service, socket, timer or path");
  }
  if (stem.find('@') == stem.size() - 1) {
    return unfit(name, fmt::format("is a template; name each instance, like {}0.{}", stem, type));
  }
  if (is_vital(stem)) {
    return unfit(name, "is needed by the machine, Slurm or Sublet; name only the units that do the owner's work");
  }
  return {};
}

}  // namespace sublet::controller
