// A backup is the magic line, the format, the body, and the SHA-256 of those three in hex. That much is the same in
// every release. A value is its length in decimal, a colon and its bytes; a list is the value of its values in a row.
//
//   body:   the time in seconds, then a list for each table
//   table:  its name, the list of its columns, then a list for each row
#include "controller/store/archive.h"

#include "common/base/crypto.h"
#include "controller/store/migrations.h"

namespace sublet::controller {
namespace {

constexpr std::string_view kMagic = "Sublet backup\n";
constexpr size_t kChecksumBytes = 64;

std::string framed(std::string_view value) { return fmt::format("{}:{}", value.size(), value); }

std::string framed_list(const Strings& values) {
  std::string list;
  for (const auto& value : values) list += framed(value);
  return framed(list);
}

Result<std::string_view> take_value(std::string_view& bytes) {
  const size_t colon = bytes.find(':');
  const auto size = parse_number<size_t>(bytes.substr(0, colon));
  if (colon == std::string_view::npos || !size || *size > bytes.size() - colon - 1) {
    return damaged_backup("it is cut short");
  }
  const std::string_view value = bytes.substr(colon + 1, *size);
  bytes.remove_prefix(colon + 1 + *size);
  return value;
}

Result<Strings> take_list(std::string_view& bytes) {
  Strings values;
  for (std::string_view list = TRY(take_value(bytes)); !list.empty();) values.emplace_back(TRY(take_value(list)));
  return values;
}

Result<ArchivedTable> take_table(std::string_view& body) {
  std::string_view bytes = TRY(take_value(body));
  ArchivedTable table;
  table.name = TRY(take_value(bytes));
  table.columns = TRY(take_list(bytes));
  while (!bytes.empty()) {
    table.rows.push_back(TRY(take_list(bytes)));
    if (table.rows.back().size() != table.columns.size()) return damaged_backup("a row does not fit its table");
  }
  return table;
}

Result<Archive> read_body(int64_t format, std::string_view body) {
  const auto seconds = parse_number<uint32_t>(TRY(take_value(body)));
  if (!seconds) return damaged_backup("its date cannot be read");
  Archive archive{.format = format, .taken_at = Time(std::chrono::seconds(*seconds))};
  while (!body.empty()) archive.tables.push_back(TRY(take_table(body)));
  return archive;
}

Result<int64_t> read_format_number(std::string_view text) {
  const int64_t format = parse_number<int64_t>(text).value_or(0);
  if (format < 1) return damaged_backup("its format number cannot be read");
  if (format <= latest_format()) return format;
  return fail("backup_too_new",
              "the backup has format {}, and this controller reads up to {}. Install the newer sublet-controller that "
              "made it",
              format, latest_format());
}

}  // namespace

std::string pack(const Archive& archive) {
  std::string body = framed(std::to_string(Clock::to_time_t(archive.taken_at)));
  for (const auto& table : archive.tables) {
    std::string bytes = framed(table.name) + framed_list(table.columns);
    for (const auto& row : table.rows) bytes += framed_list(row);
    body += framed(bytes);
  }
  const std::string summed = std::string(kMagic) + framed(std::to_string(archive.format)) + framed(body);
  return summed + sha256_hex(summed);
}

Result<Archive> unpack(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) return fail("bad_backup", "this is no backup of Sublet's; `sublet backup` makes one");
  std::string_view rest = bytes.substr(kMagic.size());
  const std::string_view format = TRY(take_value(rest));
  const std::string_view body = TRY(take_value(rest));
  if (rest.size() < kChecksumBytes) return damaged_backup("it is cut short");
  if (rest != sha256_hex(bytes.substr(0, bytes.size() - rest.size()))) return damaged_backup("its checksum is wrong");
  return read_body(TRY(read_format_number(format)), body);
}

std::unexpected<Error> damaged_backup(std::string_view cause) {
  return fail("bad_backup", "the backup is damaged: {}. Use another copy, or an earlier backup", cause);
}

}  // namespace sublet::controller
