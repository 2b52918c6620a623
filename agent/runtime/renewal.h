// Keeps this machine's certificate fresh. The running agent and `sublet-agent join` both write identity.pb, each under
// the lock here, and the agent takes up a certificate that a join has stored.
#pragma once

#include <mutex>

#include "agent/model/paths.h"
#include "common/net/pki.h"
#include "sublet/v1/agent.pb.h"
#include "sublet/v1/agent_state.pb.h"

namespace sublet::agent {

Result<sys::Fd> lock_identity(const Paths& paths, sys::Contention contention);

// Fails unless the identity's certificate is from its CA, for its machine id, and for the key.
Result<net::Credentials> credentials_of(const v1::Identity& identity, const std::string& key_pem);

// For any thread.
class Renewal {
 public:
  Renewal(Paths paths, v1::Identity identity, std::string key_pem)
      : paths_(std::move(paths)), key_pem_(std::move(key_pem)), identity_(std::move(identity)) {}

  // Whether to ask the controller now. While a renewal stays due, because no answer comes or because this
  // machine's clock is far ahead, the pause between requests doubles from a minute to six hours.
  bool is_time_to_ask(Time now, SteadyClock::time_point tick);
  // It counts as sent.
  Result<v1::Renewal> request(SteadyClock::time_point tick);
  // The credentials to use from now on, once they are checked and on disk.
  Result<net::Credentials> accept(const v1::Certificate& answer);
  // The same, if a join has stored another certificate.
  Result<std::optional<net::Credentials>> reload();

 private:
  Result<> check_same_machine(const v1::Identity& stored) const;

  const Paths paths_;
  const std::string key_pem_;
  std::mutex mutex_;
  v1::Identity identity_;
  unsigned requests_ = 0;
  SteadyClock::time_point quiet_until_ = SteadyClock::time_point::min();
};

}  // namespace sublet::agent
