#include "controller/cli/settings_file.h"

#include <iconv.h>

#include <algorithm>

#include "common/sys/files.h"

namespace sublet::cli {
namespace {

constexpr size_t kMaxBytes = 1U << 20U;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

std::unexpected<Error> not_text(std::string_view name, size_t line, std::string_view encoding) {
  return fail("invalid_text", "{}, line {}: it is not valid {} text; save it as UTF-8", name, line, encoding);
}

Result<std::string> from_utf16(std::string bytes, std::string_view name) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return fail("invalid_text", "{} is UTF-16, which this system cannot convert; save it as UTF-8", name);
  }
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread > 0) return not_text(name, std::ranges::count(text, '\n') + 1, "UTF-16");
  return text;
}

Result<std::string> clean_lines(std::string_view text, std::string_view name) {
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  Strings pieces = split(text, '\n');
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (!is_utf8(pieces[i]) || pieces[i].contains('\0')) return not_text(name, i + 1, "UTF-8");
    if (pieces[i].ends_with('\r')) pieces[i].pop_back();
  }
  return join(pieces, "\n");
}

Result<std::string> read_bytes(const std::string& path, std::istream& standard_input) {
  if (path != "-") return sys::read_file(path, kMaxBytes);
  std::string bytes(kMaxBytes + 1, '\0');
  standard_input.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  bytes.resize(standard_input.gcount());
  if (bytes.size() > kMaxBytes) {
    return fail("too_large", "cannot read standard input: it is over the limit of {} bytes", kMaxBytes);
  }
  return bytes;
}

}  // namespace

Result<std::string> decode_text(std::string_view bytes, std::string_view name) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return clean_lines(bytes, name);
  const std::string text = TRY(from_utf16(std::string(bytes), name));
  return clean_lines(text, name);
}

Result<std::string> read_settings_file(const std::string& path, std::istream& standard_input) {
  const std::string name = path == "-" ? "standard input" : path;
  const std::string bytes = TRY(read_bytes(path, standard_input));
  std::string text = TRY(decode_text(bytes, name));
  // Most likely the command before the pipe failed.
  if (trim(text).empty()) return fail("invalid_settings", "{} is empty; to clear every setting, apply `{{}}`", name);
  return text;
}

}  // namespace sublet::cli
