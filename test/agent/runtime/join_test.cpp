#include <future>

#include "agent/runtime/renewal.h"
#include "test/agent/runtime/controller_fixture.h"

namespace sublet::agent {
namespace {

void hold_loan(Stored<v1::Assignment> assignment) {
  must(assignment.change([](v1::Assignment& held) {
    held.mutable_stamp()->set_epoch(9);
    held.mutable_loan()->mutable_loan()->set_id("loan-1");
  }));
}

TEST_CASE_METHOD(MachineFixture, "a repeated join takes the fresh certificate, and needs no restart") {
  CHECK(join().changed);
  CHECK(controller.joins.take().renews());
  const v1::Identity first = identity();
  hold_loan(assignment());
  const Time renew_at = Clock::from_time_t(2'000'000'000);
  CHECK_FALSE(join({.renew_at = renew_at}).changed);
  CHECK(identity().certificate_pem() != first.certificate_pem());
  CHECK(from_timestamp(identity().renew_at()) == renew_at);
  CHECK(assignment()->stamp().epoch() == 9);
}

TEST_CASE_METHOD(MachineFixture, "a join as a new machine forgets the old stamp, but not the loan") {
  join();
  hold_loan(assignment());
  CHECK(join({.machine_id = "m-2"}).changed);
  CHECK(must(net::check_client_credentials(must(credentials_of(identity(), key())))).common_name == "m-2");
  CHECK_FALSE(assignment()->has_stamp());
  CHECK(assignment()->loan().loan().id() == "loan-1");
}

TEST_CASE_METHOD(MachineFixture, "a join whose answer is of no use leaves the identity") {
  join();
  const std::string before = identity().SerializeAsString();
  controller.answer_joins_with({.machine_id = ""});
  CHECK(refusal(join_with(controller.address)).code == "bad_response");
  CHECK(identity().SerializeAsString() == before);
}

TEST_CASE_METHOD(MachineFixture, "a join waits while the agent writes the identity") {
  join();
  const std::string before = identity().certificate_pem();
  std::optional<sys::Fd> lock = must(lock_identity(paths, sys::Contention::refuse));
  auto joining = std::async(std::launch::async, [&] { return join_with(controller.address); });
  CHECK(joining.wait_for(300ms) == std::future_status::timeout);
  CHECK(identity().certificate_pem() == before);
  lock.reset();
  must(joining.get());
  CHECK(identity().certificate_pem() != before);
}

TEST_CASE_METHOD(MachineFixture,
                 "a join passes dead, frozen, foreign and deposed controllers, and keeps every address") {
  const net::Authority other;
  const ScriptedController foreign(other);
  ScriptedController deposed(authority);
  deposed.answer_joins_with({.error_code = "not_leader"});
  const sys::Fd frozen = must(net::listen_tcp(net::loopback()));
  ScriptedController dead(authority);
  dead.stop();
  const Strings addresses = {dead.address, net::to_string(net::local_address(frozen.get()).endpoint()), foreign.address,
                             deposed.address, controller.address};
  CHECK(must(join_with(sublet::join(addresses, ","))).identity.controllers_size() == 5);
  CHECK(refusal(join_with(foreign.address)).code == "wrong_ca");
  CHECK_THAT(refusal(join_with(dead.address + "," + deposed.address)).message,
             Contains(dead.address) && Contains(deposed.address));
}

TEST_CASE_METHOD(MachineFixture, "a join outlasts a takeover, but not a refusal") {
  const std::string twice = controller.address + "," + controller.address;
  controller.answer_joins_with({.error_code = "not_leader"});
  auto joining = std::async(std::launch::async, [&] { return join_with(twice, net::kPatience); });
  for (int asked = 0; asked < 3; ++asked) controller.joins.take();
  controller.answer_joins_with({.error_code = "expired_token"});
  CHECK(refusal(joining.get()).code == "expired_token");
}

}  // namespace
}  // namespace sublet::agent
