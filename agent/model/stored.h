// A message that the agent keeps in a file of its own.
#pragma once

#include "common/sys/files.h"

namespace sublet::agent {

template <typename Message>
class Stored {
 public:
  // A missing file is an empty message. A damaged one is an error, since a guess could start both tenants.
  static Result<Stored> load(const sys::Path& path) {
    Stored stored(path);
    const auto bytes = sys::read_file(path);
    if (!bytes && bytes.error().code != "not_found") return std::unexpected(bytes.error());
    if (bytes && !stored.message_.ParseFromString(*bytes)) {
      return fail("state_damaged", "{} is damaged. See that no job runs here, then move it away", path.native());
    }
    return stored;
  }

  const Message& operator*() const { return message_; }
  const Message* operator->() const { return &message_; }

  // Each changes what is in memory only once it is on disk.
  Result<> replace(Message next) {
    TRY(sys::write_file(path_, next.SerializeAsString(), {.mode = 0600}));
    message_ = std::move(next);
    return {};
  }

  template <typename Edit>
  Result<> change(Edit edit) {
    Message next = message_;
    edit(next);
    return replace(std::move(next));
  }

 private:
  explicit Stored(sys::Path path) : path_(std::move(path)) {}

  sys::Path path_;
  Message message_;
};

}  // namespace sublet::agent
