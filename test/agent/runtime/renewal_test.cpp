#include "agent/runtime/renewal.h"

#include "test/agent/runtime/controller_fixture.h"

namespace sublet::agent {
namespace {

v1::Certificate signed_by(const net::Authority& authority, const std::string& key, std::string_view machine_id) {
  v1::Certificate answer;
  answer.set_certificate_pem(
      must(net::sign_client_certificate(authority.ca, must(net::make_certificate_request(key)), machine_id)));
  *answer.mutable_renew_at() = to_timestamp(Clock::now() + 24h);
  return answer;
}

TEST_CASE_METHOD(MachineFixture, "a renewal is asked for once it is due") {
  const Time due = Clock::now() + 1h;
  join({.renew_at = due});
  Renewal renewal(paths, identity(), key());
  CHECK_FALSE(renewal.is_time_to_ask(due - 1s, {}));
  CHECK(renewal.is_time_to_ask(due + 1s, {}));
  const std::string asked = must(renewal.request({})).certificate_request_pem();
  CHECK(must(net::request_key_fingerprint(asked)) ==
        must(net::request_key_fingerprint(must(net::make_certificate_request(key())))));
}

TEST_CASE_METHOD(MachineFixture, "a short-lived certificate is renewed as often as it needs") {
  join();
  Renewal renewal(paths, identity(), key());
  const Time now = Clock::now();
  must(renewal.request({}));
  v1::Certificate answer = signed_by(authority, key(), "m-1");
  *answer.mutable_renew_at() = to_timestamp(now + 15s);
  must(renewal.accept(answer));
  CHECK_FALSE(renewal.is_time_to_ask(now + 10s, SteadyClock::time_point(10s)));
  CHECK(renewal.is_time_to_ask(now + 20s, SteadyClock::time_point(20s)));
}

TEST_CASE_METHOD(MachineFixture, "requests are few but go on, with no answer or with a clock years ahead") {
  const bool is_answered = GENERATE(false, true);
  const Time now = Clock::now() + std::chrono::years(5);
  join();
  Renewal renewal(paths, identity(), key());
  int requests = 0;
  for (Duration elapsed = 0s; elapsed < 24h; elapsed += 10s) {
    if (!renewal.is_time_to_ask(now + elapsed, SteadyClock::time_point(elapsed))) continue;
    must(renewal.request(SteadyClock::time_point(elapsed)));
    ++requests;
    if (is_answered) must(renewal.accept(signed_by(authority, key(), "m-1")));
  }
  CHECK(requests >= 10);
  CHECK(requests <= 16);
}

TEST_CASE_METHOD(MachineFixture, "a certificate for another key, machine or CA is not stored") {
  const v1::Identity joined = join().identity;
  Renewal renewal(paths, joined, key());
  CHECK_THAT(refusal(renewal.accept(signed_by(authority, must(net::make_key()), "m-1"))).message,
             Contains("another key"));
  CHECK_THAT(refusal(renewal.accept(signed_by(authority, key(), "m-2"))).message, Contains("another machine"));
  CHECK_THAT(refusal(renewal.accept(signed_by(net::Authority(), key(), "m-1"))).message, Contains("this CA"));
  CHECK(refusal(renewal.accept({})).code == "bad_pem");
  CHECK(identity().certificate_pem() == joined.certificate_pem());
}

TEST_CASE_METHOD(MachineFixture, "a renewal undoes nothing that a join has written") {
  join();
  Renewal renewal(paths, identity(), key());
  const v1::Certificate answer = signed_by(authority, key(), "m-1");
  SECTION("while the join writes") {
    const sys::Fd lock = must(lock_identity(paths, sys::Contention::refuse));
    CHECK(refusal(renewal.accept(answer)).code == "locked");
  }
  SECTION("more addresses") {
    must(join_with(controller.address + "," + controller.address));
    must(renewal.accept(answer));
    CHECK(identity().controllers_size() == 2);
    CHECK(identity().certificate_pem() == answer.certificate_pem());
  }
  SECTION("a new machine id") {
    const v1::Identity anew = join({.machine_id = "m-2"}).identity;
    CHECK(refusal(renewal.accept(answer)).code == "identity_changed");
    CHECK(refusal(renewal.reload()).code == "identity_changed");
    CHECK(identity().certificate_pem() == anew.certificate_pem());
  }
}

}  // namespace
}  // namespace sublet::agent
