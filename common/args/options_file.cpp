#include "common/args/options_file.h"

#include "common/args/scope.h"

namespace sublet::args {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The errors of these two hold the fault alone.
Result<const Option*> find_key(const Program& program, std::string_view key) {
  const Option* option = Scope{{&program.root}}.find_option(key);
  if (option != nullptr && option->name != program.options_file_option) return option;
  Strings keys;
  for (const Option& each : program.root.options) keys.push_back(each.name);
  std::erase(keys, program.options_file_option);
  if (const auto near = nearest(key, keys)) return fail("", "unknown key {}; did you mean {}?", quote(key), *near);
  return fail("", "unknown key {}; the keys are {}", quote(key), join(keys, ", "));
}

Result<std::string_view> unquoted(std::string_view value) {
  const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
  if (is_quoted) return value.substr(1, value.size() - 2);
  if (!value.starts_with('"') && !value.contains(" #") && !value.contains("\t#")) return value;
  return fail("", "the value has an open quote or a comment; quote it whole, and give a comment a line of its own");
}

Result<> read_line(const Program& program, std::string_view line, FileValues& values) {
  if (line.contains('\r')) return fail("", "it has a carriage return inside; save the file with Unix line ends");
  if (line.empty() || line.starts_with('#')) return {};
  if (!is_utf8(line) || line.contains('\0')) return fail("", "it is not UTF-8 text");
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) return fail("", "expected `key = value`");
  const Option* option = TRY(find_key(program, trim(line.substr(0, equals))));
  const std::string_view value = TRY(unquoted(trim(line.substr(equals + 1))));
  if (option->value_name.empty() && value != "true" && value != "false") {
    return fail("", "{} must be true or false, not {}", option->name, quote(value));
  }
  if (!values.emplace(option->name, value).second) return fail("", "{} is set twice", option->name);
  return {};
}

}  // namespace

Result<FileValues> parse_options_file(const Program& program, std::string_view text, std::string_view path) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  FileValues values;
  for (size_t number = 1; const std::string& line : split(text, '\n')) {
    const Result<> read = read_line(program, trim(line), values);
    if (!read) return fail("bad_options_file", "{}, line {}: {}", path, number, read.error().message);
    ++number;
  }
  for (const Option& option : program.root.options) {
    const auto found = values.find(option.name);
    if (option.value_name.empty() && found != values.end() && found->second == "false") values.erase(found);
  }
  return values;
}

}  // namespace sublet::args
