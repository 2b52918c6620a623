// YAML as a plain tree of bounded size. The only code that sees yaml-cpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.h"

namespace sublet::controller {

struct YamlValue {
  enum Kind { null, scalar, list, section };

  Kind kind = null;
  std::string key;   // Set on each child of a section.
  std::string text;  // Of a scalar.
  std::vector<YamlValue> children;
  int line = 0;  // From 1; of the key, where there is one. 0 for a value that came from no text.
};

// Exactly one document, with its aliases expanded. Text that holds no value gives a null one.
Result<YamlValue> load_yaml(std::string_view text);

std::string emit_yaml(const YamlValue& value);

}  // namespace sublet::controller
