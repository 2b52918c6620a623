// Splitting, joining and cleaning text.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sublet {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

// Keeps empty fields. With `max_fields`, the last field holds the rest.
Strings split(std::string_view text, char separator, size_t max_fields = std::string::npos);
// Each drops empty pieces. Lines lose a trailing carriage return.
Strings lines(std::string_view text);
Strings words(std::string_view text);

template <typename Range>
std::string join(const Range& pieces, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const auto& piece : pieces) joined.append(std::exchange(first, false) ? "" : separator).append(piece);
  return joined;
}

template <typename Range, typename T>
bool includes(const Range& range, const T& wanted) {
  for (const auto& element : range) {
    if (element == wanted) return true;
  }
  return false;
}

// The whole text as a decimal number, or nothing.
template <typename T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Whether the text is not empty and holds only ASCII letters, digits and characters of `others`.
bool is_made_of(std::string_view text, std::string_view others);

bool is_utf8(std::string_view text);

// Any bytes as one line of valid UTF-8 with no control characters, cut to `max_bytes`. Safe to repeat.
// Text from a tool or a peer passes through here before it reaches a message, a log or a terminal.
std::string one_line(std::string_view text, size_t max_bytes = 500);

// A value as an error shows it: in quotes, escaped, and cut when long.
std::string quote(std::string_view text);

// "1 job", "2 jobs"
std::string count_of(size_t count, std::string_view noun);

// The candidate that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view typed, const Strings& candidates);

}  // namespace sublet
