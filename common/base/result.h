// Expected failures, as values. Library exceptions are caught where the library is called.
#pragma once

#include <fmt/format.h>

#include <expected>
#include <string>
#include <utility>

namespace sublet {

struct Error {
  std::string code;     // Stable and snake_case, for programs.
  std::string message;  // The thing, the cause and the remedy, for people.
};

template <typename T = void>
using Result = std::expected<T, Error>;

template <typename... Args>
std::unexpected<Error> fail(std::string code, fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{std::move(code), fmt::vformat(format, fmt::make_format_args(args...))});
}

}  // namespace sublet

// The value of a Result, or a return from the enclosing function with its error. Not for coroutines.
#define TRY(...) SUBLET_TRY_NAMED(SUBLET_PASTE(tried_, __COUNTER__), __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared.
#define SUBLET_TRY_NAMED(name, ...)                                 \
  __extension__({                                                   \
    auto name = (__VA_ARGS__);                                      \
    if (!(name)) return std::unexpected(std::move((name).error())); \
    *std::move(name);                                               \
  })
// NOLINTEND(bugprone-macro-parentheses)
#define SUBLET_PASTE(a, b) SUBLET_PASTE_EXPANDED(a, b)
#define SUBLET_PASTE_EXPANDED(a, b) a##b
