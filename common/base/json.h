// Messages as the API's JSON.
#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

#include "common/base/result.h"

namespace sublet {

enum class JsonLayout { compact, indented };
enum class UnknownFields { refuse, ignore };

// Protobuf's mapping with the schema's own field names, except that every field is printed: an absent message or
// `optional` field as null, which Protobuf's printer cannot do. Map keys are sorted.
std::string to_json(const google::protobuf::Message& message, JsonLayout layout = JsonLayout::compact);

Result<> from_json(std::string_view json, google::protobuf::Message& message, UnknownFields unknown);

}  // namespace sublet
