#include "common/base/messages.h"

#include <google/protobuf/util/message_differencer.h>

#include "common/base/text.h"

namespace sublet {

v1::Hold passing_hold(std::string_view code, std::string_view blocks, std::string_view message,
                      std::string_view remedy) {
  v1::Hold hold;
  hold.set_code(std::string(code));
  hold.set_blocks(std::string(blocks));
  hold.set_message(one_line(message));
  hold.set_remedy(one_line(remedy));
  return hold;
}

v1::Hold admin_hold(std::string_view code, std::string_view blocks, std::string_view message, std::string_view remedy) {
  v1::Hold hold = passing_hold(code, blocks, message, remedy);
  hold.set_needs_admin(true);
  return hold;
}

std::string phase_name(v1::Phase phase) {
  if (!v1::Phase_IsValid(phase)) return "unknown";
  return lower(v1::Phase_Name(phase).substr(std::string_view("PHASE_").size()));
}

std::strong_ordering compare(const v1::Stamp& left, const v1::Stamp& right) {
  return std::pair(left.epoch(), left.revision()) <=> std::pair(right.epoch(), right.revision());
}

bool same(const google::protobuf::Message& left, const google::protobuf::Message& right) {
  return google::protobuf::util::MessageDifferencer::Equals(left, right);
}

}  // namespace sublet
