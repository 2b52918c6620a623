#include "common/sys/files.h"

#include "test/support/results.h"
#include "test/support/scratch_dir.h"

namespace sublet::sys {

using test::must;
using test::refusal;

TEST_CASE("a file is rewritten only when its content or mode differs, and no draft is left") {
  const test::ScratchDir scratch;
  const Path file = scratch.path() / "a/b/file";
  CHECK(must(write_file(file, "one")));
  CHECK_FALSE(must(write_file(file, "one")));
  CHECK(must(write_file(file, "one", {.mode = 0600})));
  CHECK(must(write_file(file, "on", {.mode = 0600})));
  CHECK(must(read_file(file)) == "on");
  CHECK(must(list_directory(file.parent_path())) == Strings{"file"});
}

TEST_CASE("a missing file is told apart from an unreadable or oversized one") {
  const test::ScratchDir scratch;
  CHECK(refusal(read_file(scratch.path() / "none")).code == "not_found");
  CHECK(refusal(list_directory(scratch.path() / "none")).code == "not_found");
  CHECK(refusal(read_file(scratch.path())).code == "system_error");
  CHECK(refusal(read_file(scratch.write("big", "12345"), 4)).code == "too_large");
  CHECK_FALSE(must(remove_file(scratch.path() / "none")));
}

TEST_CASE("a lock is refused until its holder lets go") {
  const test::ScratchDir scratch;
  const Path path = scratch.path() / "lock";
  {
    const Fd held = must(lock_file(path, Contention::refuse));
    CHECK(refusal(lock_file(path, Contention::refuse)).code == "locked");
  }
  CHECK(lock_file(path, Contention::refuse));
}

}  // namespace sublet::sys
