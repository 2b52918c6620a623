// Between a YAML tree and a message, by reflection: a new setting needs only its field and its validation.
// A field may be a string, a bool, a uint32, a list of strings, a message, or a map from names to any of those.
#pragma once

#include <google/protobuf/message.h>

#include "common/base/result.h"
#include "common/base/text.h"
#include "controller/settings/refusal.h"
#include "controller/settings/yaml_tree.h"

namespace sublet::controller {

// Fills an empty message. A null value, and a section that sets nothing, leave no trace in it.
Result<SourceLines> read_tree(const YamlValue& tree, google::protobuf::Message& message);

// What is set, in the order of the fields' numbers, with a map's names sorted.
YamlValue tree_of(const google::protobuf::Message& message);

// The dotted key of every value, with NAME for a map's: "slurm.head", "owners.NAME.units".
Strings keys_of(const google::protobuf::Descriptor& type, std::string_view section = {});

}  // namespace sublet::controller
