#include "controller/core/admission.h"

#include "common/base/crypto.h"
#include "common/net/join_token.h"
#include "controller/model/joining.h"

namespace sublet::controller {
namespace {

net::Identity ca_of(const State& state) {
  return {.key_pem = state.secrets.ca_key_pem(), .certificate_pem = state.secrets.ca_certificate_pem()};
}

}  // namespace

Result<v1::JoinToken> create_join_token(Controller& controller, const v1::JoinTokenRequest& request,
                                        const std::string& by) {
  const State& state = controller.state();
  const net::JoinToken token{.ca_fingerprint = TRY(net::certificate_fingerprint(state.secrets.ca_certificate_pem())),
                             .secret = net::make_join_secret()};
  const std::string hash = sha256_hex(token.secret);
  const Delta delta = TRY(decide_token(state, request, hash, controller.occasion(by, request.note())));
  v1::JoinToken answer;
  answer.set_changed(true);
  *answer.mutable_expires_at() = delta.tokens.at(hash)->expires_at();
  if (request.dry_run()) return answer;
  TRY(controller.commit(delta));
  answer.set_token(net::format_join_token(token));
  return answer;
}

Result<v1::JoinResponse> admit(Controller& controller, const v1::JoinRequest& request, const std::string& from) {
  const JoinClaim claim{.token_hash = sha256_hex(request.token_secret()),
                        .name = request.name(),
                        .key_fingerprint = TRY(net::request_key_fingerprint(request.certificate_request_pem()))};
  const Occasion occasion = controller.occasion(from, "");
  const Admission admission = TRY(decide_join(controller.state(), claim, occasion));
  const net::Identity ca = ca_of(controller.state());
  v1::JoinResponse response;
  response.set_certificate_pem(TRY(net::sign_client_certificate(
      ca, request.certificate_request_pem(), admission.machine_id, net::kCertificateLifetime, occasion.now)));
  TRY(controller.commit(admission.delta));
  response.set_machine_id(admission.machine_id);
  response.set_name(request.name());
  response.set_ca_pem(ca.certificate_pem);
  return response;
}

Result<net::Credentials> server_credentials(const State& state) {
  const net::Identity ca = ca_of(state);
  return net::Credentials{.identity = TRY(net::make_server_identity(ca)), .ca_pem = ca.certificate_pem};
}

}  // namespace sublet::controller
