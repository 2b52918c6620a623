#include "controller/core/admission.h"

#include "common/net/api_token.h"
#include "common/net/join_token.h"
#include "controller/model/access.h"
#include "test/controller/core/term.h"

namespace sublet::test {
namespace {

struct Admitting : Term {
  std::string key = must(net::make_key());

  v1::JoinResponse join_with_key(bool renews) {
    v1::JoinRequest request;
    request.set_token_secret(
        must(net::parse_join_token(must(create_join_token(*controller, {}, "ana")).token())).secret);
    request.set_name("gpu03");
    request.set_certificate_request_pem(must(net::make_certificate_request(key)));
    request.set_renews(renews);
    return must(admit(*controller, request, "10.0.1.3"));
  }

  Result<v1::Certificate> renew_with(const std::string& name, const std::string& key_pem) {
    v1::Renewal renewal;
    renewal.set_certificate_request_pem(must(net::make_certificate_request(key_pem)));
    return renew(*controller, name, renewal);
  }

  Result<v1::ApiToken> make_token(const std::string& role, const std::string& ttl = "") {
    v1::ApiTokenRequest request;
    request.set_role(role);
    request.set_ttl(ttl);
    return create_api_token(*controller, request, "ana");
  }

  Result<Caller> present(const v1::ApiToken& token) {
    return bearer_of(controller->state(), must(net::parse_api_token(token.token())).secret, now);
  }
};

TEST_CASE_METHOD(Admitting,
                 "a certificate is due after a third of its life, which is long for an agent that cannot renew") {
  controller->set_certificate_lifetime(3h);
  CHECK(from_timestamp(join_with_key(true).renew_at()) == now + 1h);
  CHECK(from_timestamp(join_with_key(false).renew_at()) == now + net::kCertificateLifetime / 3);
  pass(1h);
  CHECK(from_timestamp(must(renew_with("gpu03", key)).renew_at()) == now + 1h);
}

TEST_CASE_METHOD(Admitting, "a certificate is renewed only for the machine's own key") {
  join_with_key(true);
  const std::string other = must(net::make_key());
  CHECK(refusal(renew_with("gpu03", other)).code == "wrong_key");
  // gpu01 has no key on record, as after an adoption. It cannot take another's, and keeps the first that it shows.
  CHECK(refusal(renew_with("gpu01", key)).code == "wrong_key");
  must(renew_with("gpu01", other));
  CHECK(refusal(renew_with("gpu01", must(net::make_key()))).code == "wrong_key");
}

TEST_CASE_METHOD(Admitting, "an API token outlives the leader, and works until it expires or is revoked") {
  const v1::ApiToken admin = must(make_token("admin"));
  const v1::ApiToken brief = must(make_token("operator", "1h"));
  restart();
  CHECK(must(present(admin)).role == Role::admin);
  CHECK(must(present(brief)).role == Role::operator_);
  pass(1h);
  CHECK_THAT(refusal(present(brief)).message, Contains("expired"));
  CHECK(run(RevokeToken{admin.info().id()}).changed());
  CHECK_FALSE(run(RevokeToken{admin.info().id()}).changed());
  restart();
  CHECK(refusal(present(admin)).code == "unauthorized");
  CHECK(refusal(bearer_of(controller->state(), "", now)).code == "unauthorized");
}

TEST_CASE_METHOD(Admitting, "a token needs a known role, and a secret given as an id is not repeated") {
  CHECK(refusal(make_token("root")).code == "invalid_role");
  const std::string secret = must(make_token("admin")).token();
  CHECK_THAT(refusal(attempt(RevokeToken{secret})).message, !Contains(secret.substr(secret.size() - 8)));
}

}  // namespace
}  // namespace sublet::test
