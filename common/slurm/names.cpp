#include "common/slurm/names.h"

#include <array>

#include "common/base/text.h"

namespace sublet::slurm {
namespace {

constexpr size_t kMaxLabel = 63;
constexpr size_t kMaxHostname = 253;
constexpr size_t kMaxClusterName = 40;

// Slurm reads these, in any letter case, as every node, the defaults, and the machine that a command runs on.
constexpr std::array<std::string_view, 3> kReserved{"all", "default", "localhost"};

constexpr std::string_view kLabelRule =
    "use up to 63 letters, digits, \"-\" and \"_\", beginning and ending with a letter or digit";

bool is_label(std::string_view text) {
  return text.size() <= kMaxLabel && is_made_of(text, "-_") && is_made_of(text.substr(0, 1), "") &&
         is_made_of(text.substr(text.size() - 1), "");
}

std::unexpected<Error> invalid(std::string_view name, std::string_view kind, std::string_view advice) {
  return fail("invalid_name", "{} cannot be a {}: {}", quote(name), kind, advice);
}

Result<> check_label(std::string_view name, std::string_view kind) {
  if (!is_label(name)) return invalid(name, kind, kLabelRule);
  if (includes(kReserved, lower(name))) return invalid(name, kind, "Slurm gives that word a meaning; choose another");
  return {};
}

}  // namespace

Result<> check_node_name(std::string_view name) {
  if (const std::string_view head = name.substr(0, name.find('.')); head != name && is_label(head)) {
    return invalid(name, "node name", fmt::format("it holds a dot; use the short name, {}", quote(head)));
  }
  return check_label(name, "node name");
}

Result<> check_hostname(std::string_view name) {
  if (name.size() > kMaxHostname) return invalid(name, "hostname", "use up to 253 characters");
  const Strings labels = split(name, '.');
  for (const std::string& label : labels) {
    if (!is_label(label)) return invalid(name, "hostname", fmt::format("between dots, {}", kLabelRule));
  }
  if (includes(kReserved, lower(labels.front()))) {
    return invalid(name, "hostname", "Slurm gives that word a meaning; name the machine with `hostnamectl hostname`");
  }
  return {};
}

Result<> check_cluster_name(std::string_view name) {
  // Slurm lower-cases the name without a word, and makes database table names of it.
  if (name.size() > kMaxClusterName || !is_made_of(name, "-_") || lower(name) != name || name[0] < 'a') {
    return invalid(name, "cluster name",
                   "use up to 40 lower-case letters, digits, \"-\" and \"_\", beginning with a letter");
  }
  return {};
}

Result<> check_partition_name(std::string_view name) { return check_label(name, "partition name"); }

}  // namespace sublet::slurm
