#include "common/base/json.h"

#include "common/base/messages.h"
#include "sublet/v1/api.pb.h"
#include "test/support/results.h"

namespace sublet {

using Catch::Contains;

TEST_CASE("an unknown count is null, and a known zero is 0") {
  v1::Node node;
  CHECK_THAT(to_json(node), Contains(R"("connected":false,"slurm_state":null,"jobs":null,"loan":null,"holds":[])"));
  node.set_jobs(0);
  CHECK_THAT(to_json(node), Contains(R"("jobs":0)"));
}

TEST_CASE("Protobuf's own parser reads back what was printed") {
  v1::Status status;
  v1::Loan& loan = *status.add_nodes()->mutable_loan();
  loan.set_note("quote \" slash \\ line \n bell \a caf\xc3\xa9");
  loan.mutable_since()->set_seconds(1'800'000'000);
  status.set_slurmctld(false);
  v1::Status back;
  test::must(
      from_json(to_json(status, GENERATE(JsonLayout::compact, JsonLayout::indented)), back, UnknownFields::refuse));
  CHECK(same(status, back));
}

TEST_CASE("map keys are printed in order") {
  v1::Settings settings;
  for (const char* name : {"c", "a", "b"}) (*settings.mutable_owners())[name].set_nodes("n");
  const std::string json = to_json(settings);
  CHECK(json.find(R"("a":{)") < json.find(R"("b":{)"));
  CHECK(json.find(R"("b":{)") < json.find(R"("c":{)"));
}

TEST_CASE("an unknown field is named when it is refused") {
  v1::OffRequest request;
  CHECK_THAT(test::refusal(from_json(R"({"forse": true})", request, UnknownFields::refuse)).message, Contains("forse"));
  CHECK(from_json(R"({"forse": true})", request, UnknownFields::ignore));
}

}  // namespace sublet
