// Slurm's hostlists, such as "gpu[01-16],login1".
#pragma once

#include <string>
#include <string_view>

#include "common/base/result.h"
#include "common/base/text.h"

namespace sublet::slurm {

inline constexpr size_t kMaxHostlistNames = 65536;
inline constexpr size_t kMaxHostlistNameBytes = 255;

// Keeps order and duplicates; empty text gives no names. The limits above are checked before any name is made.
// Names hold only letters, digits and "-_.": check_node_name says whether one suits a node. Error: "invalid_hostlist".
Result<Strings> expand_hostlist(std::string_view hostlist);

// Keeps order and duplicates, so that expanding gives the same names back. Every Slurm release reads the result.
std::string compress_hostlist(const Strings& names);

// The order of people: "gpu2" before "gpu10". Total, so only equal names are equivalent.
bool natural_less(std::string_view left, std::string_view right);

struct NaturalOrder {
  using is_transparent = void;
  bool operator()(std::string_view left, std::string_view right) const { return natural_less(left, right); }
};

// Each name once, in natural order.
Strings sorted_names(Strings names);
// The one hostlist for a set of names, whatever their order.
std::string sorted_hostlist(Strings names);

}  // namespace sublet::slurm
