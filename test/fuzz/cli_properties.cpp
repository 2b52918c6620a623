#include "common/args/args.h"
#include "common/args/options_file.h"
#include "controller/cli/commands.h"
#include "controller/cli/settings_file.h"
#include "test/fuzz/property.h"

namespace sublet::fuzz {
namespace {

const args::Program& sublet_program() {
  static const args::Program program = cli::program();
  return program;
}

void stays_text(const std::string& text) {
  const auto parsed = granted(args::parse(sublet_program(), {"lend", "--note=" + text, "--dry-run", "--", text}));
  HOLDS(parsed.value("note") == text && parsed.all("nodes") == Strings{text});
  HOLDS(parsed.has("dry-run") && !parsed.has("wait"));
}

// The arguments, with a space between them.
bool command_line(const std::string& input) {
  if (input.contains('\0')) return false;
  const Strings arguments = split(input, ' ');
  if (is_unicode(arguments.back())) stays_text(arguments.back());
  const auto parsed = args::parse(sublet_program(), arguments);
  if (!accepted(parsed)) return false;
  if (!parsed->text.empty()) return true;
  if (includes(arguments, "--dry-run") && !includes(arguments, "--")) HOLDS(parsed->has("dry-run"));
  for (const std::string& value : parsed->all("nodes")) HOLDS(input.contains(value));
  HOLDS(input.contains(parsed->value("note")));
  return true;
}

bool options_file(const std::string& input) {
  static const args::Program daemon{
      .root = {.name = "daemon",
               .options = {{"config", "FILE"},
                           {.name = "listen", .value_name = "ADDRESS", .aliases = {"bind"}},
                           {"debug"}}},
      .options_file_option = "config"};
  const auto values = args::parse_options_file(daemon, input, "daemon.conf");
  if (!accepted(values)) return false;
  std::string written;
  for (const auto& [name, value] : *values) {
    HOLDS(name == "listen" || (name == "debug" && value == "true"));
    HOLDS(is_unicode(value) && input.contains(value) && !value.contains('\n') && !value.contains('\0'));
    written += name + " = \"" + value + "\"\r\n# " + name + " = other\n";
  }
  HOLDS(granted(args::parse_options_file(daemon, written, "daemon.conf")) == *values);
  return true;
}

bool settings_file(const std::string& input) {
  const auto text = cli::decode_text(input, "settings.yaml");
  if (!accepted(text)) return false;
  HOLDS(is_unicode(*text) && !text->contains('\0'));
  if (!matches(*text, "[\t\n -~]*")) return true;
  std::string from_notepad = "\xFF\xFE";
  for (const char letter : join(split(*text, '\n'), "\r\n")) from_notepad += {letter, '\0'};
  HOLDS(granted(cli::decode_text(from_notepad, "settings.yaml")) == *text);
  return true;
}

}  // namespace

std::vector<Target> cli_targets() {
  return {{"command_line", "values arrive as typed, and --dry-run is never swallowed", command_line},
          {"options_file", "it sets only known options, and reads back", options_file},
          {"settings_file", "any encoding gives the same clean text", settings_file}};
}

}  // namespace sublet::fuzz
