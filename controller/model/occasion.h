// Who asks for a change, why and when: all that a decision needs from the world outside.
#pragma once

#include "common/base/text.h"
#include "common/base/time.h"
#include "controller/model/state.h"

namespace sublet::controller {

inline constexpr size_t kMaxNoteBytes = 500;

struct Occasion {
  std::string by;
  std::string note;
  Time now;
  std::string id;  // Never used before. A new loan or machine takes it.

  Result<> check_note() const;
  Event event(std::string_view action, std::string_view summary, NameSet nodes = {}) const;

  // A new loan or maintenance.
  template <typename Record>
  Record record() const {
    Record made;
    made.set_id(id);
    made.set_by(by);
    made.set_note(one_line(note, kMaxNoteBytes));
    *made.mutable_since() = to_timestamp(now);
    return made;
  }
};

}  // namespace sublet::controller
