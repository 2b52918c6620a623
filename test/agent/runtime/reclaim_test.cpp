#include "agent/runtime/reclaim.h"

#include "agent/gate/gate.h"
#include "agent/runtime/leave.h"
#include "common/base/messages.h"
#include "test/support/results.h"
#include "test/support/scratch_dir.h"

namespace sublet::agent {
namespace {

using Catch::Contains;
using test::must;

struct LentMachine {
  LentMachine() {
    held.mutable_loan()->mutable_loan()->set_id("first");
    must(sys::write_file(paths.assignment, held.SerializeAsString()));
  }

  std::string reclaim(bool agent_runs = true) const {
    std::string said;
    must(end_loan(paths, agent_runs, [&](const std::string& line) { said += line; }));
    return said;
  }

  v1::LocalOrders orders() const { return *must(Stored<v1::LocalOrders>::load(paths.orders)); }

  test::ScratchDir root;
  Paths paths{.root = root.path()};
  v1::Assignment held;
};

}  // namespace

TEST_CASE_METHOD(LentMachine, "a reclaim on the machine records the loan, names its jobs, and can be repeated") {
  const Gate gate(paths.root, "boot");
  must(gate.open());
  must(gate.admit("41"));
  CHECK_THAT(reclaim(), Contains("loan is ended") && Contains("1 job to end (41)") && !Contains("not running"));
  CHECK_THAT(reclaim(false), Contains("no loan to end") && Contains("(41)") && Contains("not running"));

  held.clear_loan();
  must(sys::write_file(paths.assignment, held.SerializeAsString()));
  reclaim();
  CHECK(orders().ended_loan_id() == "first");
}

TEST_CASE_METHOD(LentMachine, "a reclaim is done only once the agent has seen the order and left Slurm") {
  reclaim();
  v1::HandoverReport report;
  report.set_phase(v1::PHASE_OWNED);
  CHECK_FALSE(must(is_reclaimed(held, orders(), report)));
  report.set_ended_loan_id("first");
  CHECK(must(is_reclaimed(held, orders(), report)));
  report.set_phase(v1::PHASE_RESTORING);
  CHECK_FALSE(must(is_reclaimed(held, orders(), report)));
  *report.mutable_progress()->add_holds() = admin_hold("restore_failed", blocks::kReclaim, "it failed", "mend it");
  CHECK(test::refusal(is_reclaimed(held, orders(), report)).code == "restore_failed");
  held.mutable_loan()->mutable_loan()->set_id("second");
  CHECK(test::refusal(is_reclaimed(held, orders(), report)).code == "lent_again");
}

TEST_CASE_METHOD(LentMachine, "a reclaim does not undo an order to leave, and damaged orders undo nothing") {
  must(give_orders(paths, [](v1::LocalOrders& orders) { orders.set_leave(true); }));
  reclaim();
  CHECK(test::refusal(check_not_leaving(paths)).code == "leaving");
  Board board({});
  heed_orders(board, paths);
  must(sys::write_file(paths.orders, "\xff"));
  heed_orders(board, paths);
  CHECK(board.read().orders.ended_loan_id() == "first");
}

}  // namespace sublet::agent
