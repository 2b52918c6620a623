#include "controller/cli/settings_diff.h"

#include <fmt/format.h>
#include <google/protobuf/reflection.h>
#include <google/protobuf/text_format.h>

#include <map>

#include "common/base/text.h"

namespace sublet::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Values = std::map<std::string, std::string>;  // By dotted key.

constexpr int kSingular = -1;

// Quoted only where a list would otherwise be ambiguous.
std::string scalar(const Message& message, const FieldDescriptor* field, int index) {
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    if (index == kSingular) return message.GetReflection()->GetString(message, field);
    std::string element = message.GetReflection()->GetRepeatedString(message, field, index);
    if (!element.empty() && element.find_first_of(",\"") == std::string::npos) return element;
  }
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(message, field, index, &text);
  return text;
}

void flatten(const Message& message, const std::string& prefix, Values& values);

void flatten_field(const Message& message, const FieldDescriptor* field, const std::string& key, Values& values) {
  const auto* reflection = message.GetReflection();
  if (field->is_map()) {
    for (const Message& entry : reflection->GetRepeatedFieldRef<Message>(message, field)) {
      const std::string name = key + "." + scalar(entry, field->message_type()->map_key(), kSingular);
      flatten_field(entry, field->message_type()->map_value(), name, values);
    }
  } else if (field->is_repeated()) {
    Strings elements;
    for (int i = 0; i < reflection->FieldSize(message, field); ++i) elements.push_back(scalar(message, field, i));
    values[key] = "[" + join(elements, ", ") + "]";
  } else if (field->message_type() != nullptr) {
    flatten(reflection->GetMessage(message, field), key + ".", values);
  } else {
    values[key] = scalar(message, field, kSingular);
  }
}

void flatten(const Message& message, const std::string& prefix, Values& values) {
  std::vector<const FieldDescriptor*> set_fields;
  message.GetReflection()->ListFields(message, &set_fields);
  for (const FieldDescriptor* field : set_fields) flatten_field(message, field, prefix + field->name(), values);
}

Values values_of(const v1::SettingsDocument& document, const Values& other = {}) {
  Values values;
  flatten(document.settings(), "", values);
  for (const auto& [key, value] : other) values.try_emplace(key, "(unset)");
  return values;
}

}  // namespace

v1::Change compare_settings(const v1::SettingsDocument& before, const v1::SettingsDocument& after) {
  const Values was = values_of(before, values_of(after));
  const Values is = values_of(after, was);
  v1::Change change;
  for (const auto& [key, value] : was) {
    if (value != is.at(key)) change.add_details(fmt::format("{}: {} -> {}", key, value, is.at(key)));
  }
  change.set_changed(!change.details().empty());
  change.set_settings_version(after.version());
  change.set_summary(fmt::format("From version {} to version {}{}", before.version(), after.version(),
                                 change.changed() ? ":" : ", no key changed."));
  return change;
}

}  // namespace sublet::cli
