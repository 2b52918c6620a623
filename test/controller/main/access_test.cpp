// Who gets what on the API's TLS port.
#include "common/net/api_token.h"
#include "controller/store/backup.h"
#include "test/controller/main/fixtures.h"

namespace sublet::test {
namespace {

struct Tokens : Running {
  net::ApiToken token_for(const std::string& role) const {
    const auto made = as<v1::ApiToken>(post("tokens", fmt::format(R"({{"role": "{}"}})", role)));
    return must(net::parse_api_token(made.token()));
  }

  net::Response over_tls(const net::ApiToken& token, const std::string& path) const {
    const net::Request request{.path = "/api/v1/" + path, .bearer = token.secret};
    return must(net::call_pinned(options.api_listen, token.ca_fingerprint, request));
  }
};

TEST_CASE_METHOD(Tokens, "the API's port answers only the holder of a token, in that token's role") {
  const net::ApiToken token = token_for("operator");
  CHECK(as<v1::Caller>(over_tls(token, "whoami")).role() == "operator");
  CHECK(over_tls({token.ca_fingerprint, ""}, "status").status == 401);
  CHECK(over_tls({token.ca_fingerprint, net::make_api_secret()}, "status").status == 401);
  CHECK(over_tls({token.ca_fingerprint, net::make_api_secret()}, "backup").status == 401);
  CHECK(over_tls(token, "backup").status == 403);
}

TEST_CASE_METHOD(Tokens, "only a standby is believed about who asked") {
  const net::Credentials machine = join("gpu01");
  net::Request request{.path = "/api/v1/whoami", .on_behalf_of = "root"};
  CHECK(must(net::call_tls(options.api_listen, machine, request)).status == 401);
  request.bearer = token_for("operator").secret;
  CHECK(as<v1::Caller>(must(net::call_tls(options.api_listen, machine, request))).role() == "operator");
}

TEST_CASE_METHOD(Tokens, "an administrator gets a backup that can be restored") {
  join("gpu01");
  const net::Response backup = over_tls(token_for("admin"), "backup");
  CHECK(backup.content_type == net::kOctetStream);
  CHECK(must(check_backup(backup.body)).machines == 1);
  CHECK(post("backup", "").status == 405);
  CHECK(get("backup", {{"all", "1"}}).status == 400);
}

TEST_CASE_METHOD(Running, "a lone controller does without a busy API port, unless the port was asked for") {
  Doors second;
  second.options.api_listen = options.api_listen;
  CHECK(refusal(Daemon::start(second.options)).code == "address_in_use");
  second.options.needs_api_port = false;
  const auto started = must(Daemon::start(second.options));
  CHECK(second.answers());
}

}  // namespace
}  // namespace sublet::test
