// One line per event on standard error, with the journal's level prefix when that is where it goes.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "common/base/result.h"

namespace sublet::log {

// The values are syslog's.
enum class Level { error = 3, warning = 4, info = 6, debug = 7 };

Result<Level> parse_level(std::string_view name);
void set_level(Level level);
void write(Level level, fmt::string_view format, fmt::format_args args);

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, format, fmt::make_format_args(args...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, format, fmt::make_format_args(args...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, format, fmt::make_format_args(args...));
}

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, format, fmt::make_format_args(args...));
}

}  // namespace sublet::log
