#include "common/args/help.h"

#include <algorithm>
#include <cctype>

namespace sublet::args {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

std::string section(std::string_view title, const Entries& entries) {
  size_t width = 0;
  for (const auto& [term, meaning] : entries) width = std::max(width, term.size());
  std::string text = entries.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const auto& [term, meaning] : entries) text += fmt::format("  {:{}}  {}\n", term, width, meaning);
  return text;
}

std::string synopsis(const Option& option) {
  return "--" + option.name + (option.value_name.empty() ? "" : " " + option.value_name);
}

std::string synopsis(const Choice& choice, const Scope& scope) {
  Strings alternatives;
  for (const std::string& name : choice.options) alternatives.push_back(synopsis(*scope.find_option(name)));
  return "(" + join(alternatives, " | ") + ")";
}

std::string usage(const Scope& scope) {
  const Command& command = scope.command();
  Strings parts = {"Usage:", scope.full_name()};
  if (!command.commands.empty()) parts.emplace_back(command.runs_alone ? "[COMMAND]" : "COMMAND");
  for (const Positional& positional : command.positionals) parts.push_back(args::synopsis(positional));
  for (const Option& option : command.options) {
    if (option.required) parts.push_back(synopsis(option));
  }
  for (const Choice& choice : command.choices) {
    if (choice.required) parts.push_back(synopsis(choice, scope));
  }
  return join(parts, " ") + " [OPTIONS]\n";
}

std::string meaning(const Option& option) {
  Strings remarks;
  for (const std::string& alias : option.aliases) remarks.push_back("also --" + alias);
  if (!option.environment.empty()) remarks.push_back("also $" + option.environment);
  if (!option.default_value.empty()) remarks.push_back("default " + option.default_value);
  return remarks.empty() ? option.help : fmt::format("{} ({})", option.help, join(remarks, "; "));
}

Entries option_entries(const Scope& scope) {
  Entries entries;
  for (const Option* option : scope.options()) entries.emplace_back(synopsis(*option), meaning(*option));
  entries.emplace_back("-h, --help", "Show this help");
  if (scope.path.size() == 1) entries.emplace_back("--version", "Show the version");
  return entries;
}

}  // namespace

std::string synopsis(const Positional& positional) {
  std::string text = positional.name;
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (positional.repeated) text += "...";
  return positional.required ? text : "[" + text + "]";
}

std::string help_text(const Scope& scope) {
  const Command& command = scope.command();
  Entries commands;
  Entries positionals;
  for (const Command& each : command.commands) commands.emplace_back(each.name, each.summary);
  for (const Positional& each : command.positionals) positionals.emplace_back(synopsis(each), each.help);
  std::string text = command.summary + "\n\n" + usage(scope);
  if (!command.details.empty()) text += "\n" + command.details + "\n";
  text += section("Commands", commands) + section("Arguments", positionals) + section("Options", option_entries(scope));
  if (!command.example.empty()) text += "\nExample:\n  " + command.example + "\n";
  return text;
}

}  // namespace sublet::args
