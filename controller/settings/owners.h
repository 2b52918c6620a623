// Which owner each node has.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sublet/v1/common.pb.h"
#include "sublet/v1/settings.pb.h"

namespace sublet::controller {

// Built once per version of the settings, which must be valid. It holds its own copies.
class OwnerIndex {
 public:
  OwnerIndex() = default;
  explicit OwnerIndex(const v1::Settings& settings);

  // As its agent needs it: units have their suffix, and the timeout its default. Null for a node that has no owner.
  const v1::Owner* find(std::string_view node) const;

 private:
  std::vector<v1::Owner> owners_;
  std::map<std::string, size_t, std::less<>> owner_of_node_;
};

}  // namespace sublet::controller
