#include <google/protobuf/util/time_util.h>

#include "common/base/json.h"
#include "common/base/messages.h"
#include "common/base/time.h"
#include "sublet/v1/api.pb.h"
#include "sublet/v1/settings.pb.h"
#include "test/fuzz/property.h"

namespace sublet::fuzz {
namespace {

bool any_text(const std::string& input) {
  HOLDS(is_utf8(input) == is_unicode(input));
  HOLDS(is_printable(quote(input)));
  HOLDS(join(split(input, ','), ",") == input);
  for (const size_t limit : {8, 500}) {
    const std::string line = one_line(input, limit);
    HOLDS(is_printable(line) && line.size() <= limit);
    HOLDS(one_line(line, limit) == line);
    if (is_printable(input) && input.size() <= limit) HOLDS(line == trim(input));
  }
  return is_utf8(input);
}

// Of a well-formed duration. A double holds any that is in range exactly, and cannot overflow.
double seconds_in(const std::string& text) {
  double total = 0;
  double count = 0;
  for (const char letter : text) {
    if (letter >= '0' && letter <= '9') count = count * 10 + (letter - '0');
    const int unit = letter == 'd' ? 86400 : letter == 'h' ? 3600 : letter == 'm' ? 60 : letter == 's' ? 1 : 0;
    if (unit != 0) total += std::exchange(count, 0) * unit;
  }
  return total;
}

bool duration(const std::string& input) {
  const bool well_formed = !trim(input).empty() && matches(input,
                                                           "[ \t\r\n]*([0-9]+d[ \t\r\n]*)?([0-9]+h[ \t\r\n]*)?"
                                                           "([0-9]+m[ \t\r\n]*)?([0-9]+s[ \t\r\n]*)?");
  const auto parsed = parse_duration(input);
  HOLDS(accepted(parsed) == (well_formed && seconds_in(input) <= 3650 * 86400));
  if (!parsed) return false;
  HOLDS(*parsed / 1s == static_cast<int64_t>(seconds_in(input)));
  const Duration shown = granted(parse_duration(format_duration(*parsed)));
  HOLDS(shown <= *parsed && (*parsed - shown) * 24 <= *parsed);
  return true;
}

bool timestamp(const std::string& input) {
  google::protobuf::Timestamp sent;
  edit(sent, input);
  const google::protobuf::Timestamp kept = to_timestamp(from_timestamp(sent));
  HOLDS(same(to_timestamp(from_timestamp(kept)), kept));
  google::protobuf::Timestamp shown;
  HOLDS(google::protobuf::util::TimeUtil::FromString(format_time(from_timestamp(sent)), &shown));
  HOLDS(shown.seconds() == kept.seconds());
  if (sent.seconds() >= 0 && sent.seconds() < 7'000'000'000) HOLDS(kept.seconds() == sent.seconds());
  return kept.seconds() == sent.seconds();
}

// Protobuf's reader is the oracle.
template <typename Message>
void prints_faithfully(const Message& message) {
  for (const JsonLayout layout : {JsonLayout::compact, JsonLayout::indented}) {
    const std::string json = to_json(message, layout);
    HOLDS(is_unicode(json) && (layout == JsonLayout::indented || !json.contains('\n')));
    Message read;
    HOLDS(from_json(json, read, UnknownFields::refuse));
    HOLDS(same(read, message));
  }
}

bool json(const std::string& input) {
  v1::ErrorResponse raw;
  raw.mutable_error()->set_message(input);
  HOLDS(is_unicode(to_json(raw)));
  v1::Settings edited;
  edit(edited, input);
  prints_faithfully(edited);
  v1::Node read;
  if (!accepted(from_json(input, read, UnknownFields::ignore))) return false;
  prints_faithfully(read);
  return true;
}

}  // namespace

std::vector<Target> base_targets() {
  return {{"text", "any bytes are cleaned to one printable line, which cleaning again leaves alone", any_text},
          {"duration", "exactly the well-formed ones are read, and to their value", duration},
          {"timestamp", "any that a peer sends is shown as a time that reads back", timestamp},
          {"json", "what is printed reads back as the same message", json}};
}

}  // namespace sublet::fuzz
