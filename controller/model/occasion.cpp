#include "controller/model/occasion.h"

namespace sublet::controller {

Result<> Occasion::check_note() const {
  if (note.size() > kMaxNoteBytes) {
    return fail("invalid_note", "the note has {} bytes; shorten it to at most {}", note.size(), kMaxNoteBytes);
  }
  if (one_line(note, kMaxNoteBytes) != trim(note) || note.contains('\n')) {
    return fail("invalid_note", "the note {} has a line break or a control character; write one plain line",
                quote(note));
  }
  return {};
}

Event Occasion::event(std::string_view action, std::string_view summary, NameSet nodes) const {
  v1::HistoryEntry entry;
  *entry.mutable_at() = to_timestamp(now);
  entry.set_by(by);
  entry.set_action(std::string(action));
  entry.set_summary(std::string(summary));
  entry.set_note(one_line(note, kMaxNoteBytes));
  entry.set_nodes(hostlist_of(nodes));
  return {.entry = std::move(entry), .nodes = std::move(nodes)};
}

}  // namespace sublet::controller
