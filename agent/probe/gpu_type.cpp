#include "agent/probe/gpu_type.h"

#include <algorithm>

#include "common/base/text.h"

namespace sublet::agent {
namespace {

// Brands, form factors and padding: words that do not tell one model from another.
constexpr std::string_view kNoise =
    "nvidia tesla geforce quadro pcie nvl ac active generation blackwell workstation edition";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_noise(std::string_view word) {
  const std::string_view unit = word.substr(std::min(word.find_first_not_of("0123456789"), word.size()));
  const bool is_size = is_digit(word.front()) && (unit == "gb" || unit == "g");
  return is_size || word.starts_with("sxm") || word.starts_with("hbm") || includes(words(kNoise), word);
}

}  // namespace

Result<std::string> gpu_type(std::string_view name) {
  std::string spaced = lower(name);
  std::ranges::replace_if(spaced, [](char letter) { return !is_made_of({&letter, 1}, ""); }, ' ');
  std::string type;
  for (const std::string& word : words(spaced)) {
    if (is_noise(word)) continue;
    // Two numbers stay apart, and none comes first, where Slurm would read it as a count.
    if (is_digit(word.front())) type += type.empty() ? "gpu" : is_digit(type.back()) ? "-" : "";
    type += word;
  }
  if (type.empty() || type == "na" || type == "unknown" || trim(name).starts_with('[')) {
    return fail("gpu_probe_failed", "the driver gives {} as a GPU's name", quote(name));
  }
  return type;
}

}  // namespace sublet::agent
