#include "controller/settings/settings.h"

#include <algorithm>
#include <map>

#include "common/slurm/hostlist.h"
#include "controller/settings/schema.h"
#include "controller/settings/validation.h"

namespace sublet::controller {
namespace {

constexpr size_t kMaxKeyParts = 8;

Result<v1::Settings> settings_of(const YamlValue& tree) {
  v1::Settings settings;
  const SourceLines lines = TRY(read_tree(tree, settings));
  TRY(validate_settings(settings, lines));
  return settings;
}

// The tree's reader then judges the key, as it would in a file.
Result<v1::Settings> with_value(const v1::Settings& settings, std::string_view key, YamlValue value) {
  const Strings path = split(key, '.', kMaxKeyParts);
  if (includes(path, "") || !is_utf8(key)) {
    return refuse_setting(0, "", quote(key) + " is not a key; write one like slurm.partition");
  }
  YamlValue tree = tree_of(settings);
  YamlValue* place = &tree;
  for (const std::string& name : path) {
    if (place->kind != YamlValue::section) *place = {.kind = YamlValue::section, .key = place->key};
    const auto child = std::ranges::find(place->children, name, &YamlValue::key);
    place = child != place->children.end() ? &*child : &place->children.emplace_back(YamlValue{.key = name});
  }
  value.key = path.back();
  *place = std::move(value);
  return settings_of(tree);
}

void forget_lines(YamlValue& value) {
  value.line = 0;
  for (YamlValue& child : value.children) forget_lines(child);
}

// A scalar or a list as it was and as it is, by dotted key.
using Sides = std::map<std::string, std::pair<const YamlValue*, const YamlValue*>>;

void add_side(const YamlValue& value, const std::string& key, bool is_after, Sides& sides) {
  if (value.kind == YamlValue::section) {
    for (const YamlValue& child : value.children) add_side(child, dotted(key, child.key), is_after, sides);
  } else {
    (is_after ? sides[key].second : sides[key].first) = &value;
  }
}

std::string shown(const YamlValue* value) {
  if (value == nullptr) return "(unset)";
  if (value->kind == YamlValue::scalar) return value->text;
  Strings items;
  for (const YamlValue& item : value->children) items.push_back(item.text);
  return '[' + join(items, ", ") + ']';
}

bool is_same_value(const YamlValue* before, const YamlValue* after) {
  return before != nullptr && after != nullptr && before->text == after->text &&
         std::ranges::equal(before->children, after->children, {}, &YamlValue::text, &YamlValue::text);
}

Strings names_in(std::string_view hostlist) {
  return slurm::sorted_names(slurm::expand_hostlist(hostlist).value_or(Strings()));
}

}  // namespace

Result<v1::Settings> parse_settings(std::string_view yaml) {
  const YamlValue tree = TRY(load_yaml(yaml));
  if (tree.kind == YamlValue::null) {
    return refuse_setting(0, "", "the document is empty, which would turn everything off; write {} if you mean that");
  }
  return settings_of(tree);
}

Result<v1::Settings> with_setting(const v1::Settings& settings, std::string_view key, std::string_view yaml) {
  auto value = load_yaml(yaml);
  if (!value) return refuse_setting(0, key, value.error().message);
  if (value->kind == YamlValue::null) {
    return refuse_setting(0, key, "the value is empty; give one, or use `sublet settings unset`");
  }
  if (!trim(yaml).contains('\n')) forget_lines(*value);
  return with_value(settings, key, std::move(*value));
}

Result<v1::Settings> without_setting(const v1::Settings& settings, std::string_view key) {
  return with_value(settings, key, {});
}

std::string to_yaml(const v1::Settings& settings) { return emit_yaml(tree_of(settings)); }

Strings describe_changes(const v1::Settings& before, const v1::Settings& after) {
  const YamlValue old_tree = tree_of(before);
  const YamlValue new_tree = tree_of(after);
  Sides sides;
  add_side(old_tree, "", false, sides);
  add_side(new_tree, "", true, sides);
  Strings changes;
  for (const auto& [key, side] : sides) {
    if (is_same_value(side.first, side.second)) continue;
    changes.push_back(fmt::format("{}: {} -> {}", key, one_line(shown(side.first)), one_line(shown(side.second))));
  }
  return changes;
}

std::string cluster_name(const v1::Settings& settings) {
  return settings.slurm().cluster_name().empty() ? "sublet" : settings.slurm().cluster_name();
}

std::string partition(const v1::Settings& settings) {
  return settings.slurm().partition().empty() ? "gpu" : settings.slurm().partition();
}

Strings named_nodes(const v1::Settings& settings) { return names_in(settings.slurm().nodes()); }

Strings login_nodes(const v1::Settings& settings) { return names_in(settings.slurm().login_nodes()); }

}  // namespace sublet::controller
