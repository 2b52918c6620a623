#include "common/sys/process.h"

#include "common/sys/files.h"
#include "test/support/results.h"
#include "test/support/scratch_dir.h"

namespace sublet::sys {

using test::must;
using test::refusal;

TEST_CASE("a child gets its arguments, input and environment as given, and nothing of the caller's") {
  CHECK(must(output_of({.argv = {"echo", "$HOME; *"}})) == "$HOME; *\n");
  const std::string large(1U << 20U, 'x');
  CHECK(must(output_of({.argv = {"cat"}, .input = large})).size() == large.size());
  const Strings environment = lines(must(output_of({.argv = {"env"}, .environment = {"A=b"}})));
  CHECK(environment.size() == 3);
  CHECK(includes(environment, "A=b"));
}

TEST_CASE("a failure carries its status and what the child said") {
  const Command command{.argv = {"sh", "-c", "echo out; echo bad >&2; exit 3"}};
  const Output output = must(run(command));
  CHECK(std::tie(output.status, output.out, output.err) == std::tuple(3, "out\n", "bad\n"));
  CHECK(refusal(output_of(command)).message == "sh failed (status 3): bad");
  CHECK(refusal(run({.argv = {"no-such-program"}})).code == "not_found");
}

TEST_CASE("a deadline kills the child and all that it started") {
  const test::ScratchDir scratch;
  const Path lock = scratch.path() / "lock";
  CHECK(refusal(run({.argv = {"flock", lock, "sleep", "600"}, .deadline = 300ms})).code == "timed_out");
  CHECK(lock_file(lock, Contention::wait));
}

TEST_CASE("endless output is cut off") { CHECK(refusal(run({.argv = {"yes"}})).code == "too_much_output"); }

}  // namespace sublet::sys
