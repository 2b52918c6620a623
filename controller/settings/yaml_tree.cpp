#include "controller/settings/yaml_tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <sstream>

#include "controller/settings/refusal.h"
#include "controller/settings/settings.h"

namespace sublet::controller {
namespace {

constexpr size_t kMaxDepth = 16;
constexpr size_t kMaxWeight = 4 * kMaxSettingsBytes;

// Roughly the bytes that the value would take if it were written out.
size_t weight_of(const YamlValue& value) {
  size_t weight = 8 + value.key.size() + value.text.size();
  for (const YamlValue& child : value.children) weight += weight_of(child);
  return weight;
}

// U+FDD0 to U+FDEF, and the last two of each plane. yaml-cpp would write any of them back as U+FFFD.
bool has_noncharacter(std::string_view utf8) {
  uint32_t code = 0;
  for (size_t i = 0; i < utf8.size(); ++i) {
    const auto byte = static_cast<unsigned char>(utf8[i]);
    const int ones = std::countl_one(byte);
    code = (ones == 1 ? code << 6U : 0) | (byte & (0x7FU >> ones));
    if (i + 1 < utf8.size() && std::countl_one(static_cast<unsigned char>(utf8[i + 1])) == 1) continue;
    if ((code >= 0xFDD0 && code <= 0xFDEF) || (code & 0xFFFEU) == 0xFFFE) return true;
  }
  return false;
}

// Turns the parser's events into a tree. It stops the parser the way yaml-cpp does, by an exception.
class TreeBuilder : public YAML::EventHandler {
 public:
  YamlValue take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) stop(mark, "a second document starts here; keep the settings in one");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(begin(mark, "?", {.kind = YamlValue::null}), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchored_.contains(anchor)) stop(mark, "an alias lies inside its own anchor; write the value out");
    add(begin(mark, "?", anchored_[anchor]), YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!is_utf8(text)) stop(mark, "an escape gives a character that is not UTF-8; remove it");
    if (has_noncharacter(text)) stop(mark, "the value holds a code that Unicode keeps out of text; type it again");
    add(begin(mark, tag, {.kind = YamlValue::scalar, .text = text}), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({begin(mark, tag, {.kind = YamlValue::list}), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({begin(mark, tag, {.kind = YamlValue::section}), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlValue value;
    YAML::anchor_t anchor;
    std::optional<YamlValue> key;  // Of a section, while its value is awaited.
  };

  [[noreturn]] static void stop(const YAML::Mark& mark, const std::string& cause) {
    throw YAML::RepresentationException(mark, cause);
  }

  YamlValue begin(const YAML::Mark& mark, const std::string& tag, YamlValue value) {
    if (tag != "?" && tag != "!" && tag != "tag:yaml.org,2002:str") {
      stop(mark, fmt::format("{} is read as a YAML tag; put the value in quotes", quote(tag)));
    }
    if (open_.size() >= kMaxDepth) stop(mark, "this is nested deeper than any setting; check the brackets");
    weight_ += weight_of(value);
    if (weight_ > kMaxWeight) stop(mark, "there are too many values, counting each use of an alias; use fewer");
    const bool is_key = !open_.empty() && open_.back().value.kind == YamlValue::section && !open_.back().key;
    if (is_key && value.kind != YamlValue::scalar) stop(mark, "a key must be a word; check the colons and brackets");
    value.line = mark.line + 1;
    return value;
  }

  void add(YamlValue value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = value;
    if (open_.empty()) {
      root_ = std::move(value);
      return;
    }
    Open& parent = open_.back();
    if (parent.value.kind == YamlValue::section && !parent.key) {
      parent.key = std::move(value);
      return;
    }
    if (const auto key = std::exchange(parent.key, std::nullopt)) {
      value.key = key->text;
      value.line = key->line;
    }
    parent.value.children.push_back(std::move(value));
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    add(std::move(done.value), done.anchor);
  }

  YamlValue root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlValue> anchored_;
  size_t weight_ = 0;
  bool started_ = false;
};

Result<> check_line(std::string_view line, int number) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\t'; };
  if (!is_utf8(line) || std::ranges::any_of(line, is_control)) {
    return refuse_setting(number, "", "this is not plain text; save the file as UTF-8, without control characters");
  }
  const size_t indent = line.find_first_not_of(" \t");
  if (indent != std::string_view::npos && line[indent] != '#' && line.substr(0, indent).contains('\t')) {
    return refuse_setting(number, "", "the line is indented with a tab; YAML needs spaces");
  }
  return {};
}

// Without a BOM or carriage returns, and without the last newline, before which yaml-cpp accepts an unclosed quote.
Result<std::string> plain_text(std::string_view text) {
  if (text.size() > kMaxSettingsBytes)
    return refuse_setting(0, "", "the settings are over 1 MiB; is this the right file?");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Strings found = split(text.substr(0, text.find_last_not_of(" \t\r\n") + 1), '\n');
  int number = 0;
  for (std::string& line : found) {
    if (line.ends_with('\r')) line.pop_back();
    TRY(check_line(line, ++number));
  }
  return join(found, "\n");
}

std::string syntax_advice(const std::string& message) {
  if (message == YAML::ErrorMsg::END_OF_SEQ_FLOW || message == YAML::ErrorMsg::END_OF_MAP_FLOW) {
    return "close each bracket, and inside [] or {} put quotes round a value like \"gpu[01-16]\"";
  }
  return "check the indentation and the quotes";
}

void emit(const YamlValue& value, YAML::Emitter& out) {
  if (value.kind == YamlValue::scalar) {
    out << value.text;
    return;
  }
  const bool is_list = value.kind == YamlValue::list;
  out << (is_list ? YAML::BeginSeq : YAML::BeginMap);
  for (const YamlValue& child : value.children) {
    if (!is_list) out << child.key;
    emit(child, out);
  }
  out << (is_list ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

Result<YamlValue> load_yaml(std::string_view text) {
  std::istringstream stream(TRY(plain_text(text)));
  try {
    YAML::Parser parser(stream);
    TreeBuilder builder;
    if (parser.HandleNextDocument(builder)) parser.HandleNextDocument(builder);
    return builder.take();
  } catch (const YAML::RepresentationException& error) {
    return refuse_setting(error.mark.line + 1, "", error.msg);
  } catch (const YAML::Exception& error) {
    return refuse_setting(error.mark.line + 1, "",
                          fmt::format("this is not YAML ({}); {}", one_line(error.msg), syntax_advice(error.msg)));
  }
}

std::string emit_yaml(const YamlValue& value) {
  YAML::Emitter out;
  emit(value, out);
  return std::string(out.c_str(), out.size()) + '\n';
}

}  // namespace sublet::controller
