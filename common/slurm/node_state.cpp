#include "common/slurm/node_state.h"

#include <algorithm>

namespace sublet::slurm {
namespace {

constexpr std::string_view kAppended = " : ";

// What Slurm writes when the Prolog, which is the gate, exits with an error.
constexpr std::string_view kPrologError = "Prolog error";

bool is_passing(std::string_view part) { return part == "Not responding" || part == "Node unexpectedly rebooted"; }

std::vector<std::string_view> parts_of(std::string_view reason) {
  std::vector<std::string_view> parts;
  for (size_t end = reason.find(kAppended); end != std::string_view::npos; end = reason.find(kAppended)) {
    parts.push_back(reason.substr(0, end));
    reason.remove_prefix(end + kAppended.size());
  }
  parts.push_back(reason);
  return parts;
}

}  // namespace

NodeState::NodeState(std::string_view state) : flags(split(lower(trim(state)), '+')) { std::erase(flags, ""); }

bool NodeState::has(std::string_view flag) const { return includes(flags, lower(flag)); }

ReasonAuthor author_of(std::string_view reason) {
  if (reason.empty() || reason == "none" || reason == "(null)") return ReasonAuthor::nobody;
  if (reason.contains('\n')) return ReasonAuthor::other;
  std::vector<std::string_view> parts = parts_of(reason);
  const bool ours = reason.starts_with(kReasonPrefix);
  if (ours) parts.erase(parts.begin());
  const bool refused = std::erase(parts, kPrologError) > 0;
  if (!std::ranges::all_of(parts, is_passing)) return ReasonAuthor::other;
  if (ours) return ReasonAuthor::sublet;
  return refused ? ReasonAuthor::gate_refusal : ReasonAuthor::slurm_passing;
}

}  // namespace sublet::slurm
