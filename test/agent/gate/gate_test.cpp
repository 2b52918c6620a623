#include "agent/gate/gate.h"

#include <atomic>
#include <thread>

#include "test/support/results.h"
#include "test/support/scratch_dir.h"

namespace sublet::agent {

using test::must;
using test::refusal;

TEST_CASE("the gate refuses until it is opened, and records both") {
  const test::ScratchDir scratch;
  const Gate gate(scratch.path() / "gate", "boot-1");
  CHECK(refusal(gate.admit("1")).code == "gate_shut");
  must(gate.forget_refusals(1h));
  CHECK(gate.has_refused());
  must(gate.forget_refusals(0s));
  CHECK_FALSE(gate.has_refused());

  must(gate.open());
  must(gate.admit("2"));
  must(gate.shut());
  CHECK_FALSE(gate.admit("3"));
  CHECK(must(gate.admissions()) == Strings{"2"});
  must(gate.close_admission("2"));
  CHECK(must(gate.admissions()).empty());
}

TEST_CASE("a gate opened in another boot, or with no known boot, is shut") {
  const test::ScratchDir scratch;
  CHECK_FALSE(Gate(scratch.path(), "").admit("1"));
  must(Gate(scratch.path(), "boot-1").open());
  CHECK_FALSE(Gate(scratch.path(), "boot-2").admit("1"));
}

TEST_CASE("a job id that is not a number is refused") {
  const test::ScratchDir scratch;
  const Gate gate(scratch.path(), "boot-1");
  must(gate.open());
  CHECK_FALSE(gate.admit(""));
  CHECK_FALSE(gate.close_admission("../open"));
  CHECK(gate.is_open());
}

TEST_CASE("every job that is admitted while the gate shuts is on record once it has shut") {
  const test::ScratchDir scratch;
  const Gate gate(scratch.path(), "boot-1");
  must(gate.open());
  std::atomic<size_t> admitted = 0;
  std::thread prologs([&] {
    while (admitted < 10'000 && gate.admit(std::to_string(admitted))) ++admitted;
  });
  while (admitted < 3) std::this_thread::yield();
  must(gate.shut());
  const size_t on_record = must(gate.admissions()).size();
  prologs.join();
  CHECK(on_record == admitted);
}

}  // namespace sublet::agent
