#include "common/slurm/release.h"

#include <algorithm>
#include <optional>

#include "common/base/text.h"

namespace sublet::slurm {
namespace {

Release series_of(const Release& release) { return {release.year, release.month}; }

std::string series_text(const Release& release) { return fmt::format("{:02}.{:02}", release.year, release.month); }

// "22.05" or "22.05.8" at the start of the text.
std::optional<Release> leading_release(std::string_view text) {
  const Strings numbers = split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  if (numbers.size() < 2 || numbers[0].size() != 2 || numbers[1].size() != 2) return std::nullopt;
  const auto month = parse_number<int>(numbers[1]);
  const auto patch = numbers.size() > 2 ? parse_number<int>(numbers[2]) : 0;
  if (*month < 1 || *month > 12 || !patch) return std::nullopt;
  return Release{*parse_number<int>(numbers[0]), *month, *patch};
}

// Slurm served the two releases before its own up to 24.05, and serves three since. They have come every six months
// since 23.11, so three reach back a year and a half.
Release oldest_peer_of(const Release& head) {
  if (head < Release{24, 5}) return kMinimumRelease;
  if (head < Release{25, 5}) return {23, 2};
  const int months = head.year * 12 + head.month - 1 - 18;
  return {months / 12, months % 12 + 1};
}

std::string range_text(const Release& oldest, const Release& newest) {
  if (oldest == series_of(newest)) return series_text(oldest);
  return series_text(oldest) + " to " + series_text(newest);
}

}  // namespace

std::string Release::text() const { return fmt::format("{}.{}", series_text(*this), patch); }

Result<Release> parse_release(std::string_view text) {
  std::string_view rest = trim(text);
  const bool named = rest.starts_with("slurm");
  while (!rest.contains('\n')) {
    if (const auto release = leading_release(rest)) return *release;
    const size_t end = rest.find_first_of(named ? " -:" : ":");
    if (end == std::string_view::npos || (!named && !parse_number<int>(rest.substr(0, end)))) break;
    rest.remove_prefix(end + 1);
  }
  return fail("invalid_slurm_version", "{} is not a Slurm version such as 24.11.5", quote(text));
}

Result<> check_supported(const Release& release) {
  if (release >= kMinimumRelease) return {};
  return fail("slurm_too_old",
              "Slurm {} is older than {}, the oldest that Sublet runs; add a package source with a newer Slurm, or "
              "upgrade the distribution",
              release.text(), series_text(kMinimumRelease));
}

Result<> check_compatible(const Release& node, const Release& head) {
  TRY(check_supported(head));
  const Release oldest = oldest_peer_of(head);
  if (node >= oldest && series_of(node) <= series_of(head)) return {};
  const bool newer = node > head;
  return fail(node < kMinimumRelease ? "slurm_too_old" : "slurm_version_mismatch",
              "Slurm {} is too {} for the head's Slurm {}; give this machine a package source with Slurm {}{}",
              node.text(), newer ? "new" : "old", head.text(), range_text(oldest, head),
              newer ? ", or upgrade the head first" : "");
}

}  // namespace sublet::slurm
