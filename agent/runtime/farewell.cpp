#include "agent/runtime/farewell.h"

#include <future>

#include "agent/model/hello.h"
#include "agent/runtime/controller_link.h"
#include "common/net/client_link.h"

namespace sublet::agent {
namespace {

constexpr Duration kLongestWait = 5s;

Result<net::ClientLinkOptions> way_to_controllers(const Paths& paths, const v1::Identity& identity,
                                                  const v1::Assignment& held) {
  net::ClientLinkOptions options{.disconnected = [](const std::string& /*reason*/) {}};
  options.endpoints =
      controllers_of(TRY(net::parse_endpoints(join(identity.controllers(), ","), net::kAgentPort)), held);
  const std::string key = TRY(sys::read_file(paths.key));
  options.credentials = {{key, identity.certificate_pem()}, identity.ca_pem()};
  return options;
}

void send_last_words(net::ClientLink& link, const v1::Hello& hello, const v1::Report& report) {
  v1::AgentMessage message;
  *message.mutable_hello() = hello;
  link.send(message.SerializeAsString());
  *message.mutable_report() = report;
  *message.mutable_report()->mutable_sent_at() = hello.sent_at();
  link.send(message.SerializeAsString());
}

}  // namespace

Result<bool> say_farewell(const Paths& paths, const v1::Identity& identity, const v1::Assignment& held,
                          const v1::Report& report) {
  net::ClientLinkOptions options = TRY(way_to_controllers(paths, identity, held));
  std::promise<void> forgotten;
  std::once_flag once;
  std::mutex starting;  // The first callback may come before `link` is set.
  net::EventLoop loop;
  std::unique_ptr<net::ClientLink> link;
  options.connected = [&](const std::string& /*address*/) {
    const std::lock_guard lock(starting);
    send_last_words(*link, hello_of(identity.name(), held, Clock::now()), report);
  };
  options.message = [&](const std::string& bytes) {
    v1::ControllerMessage message;
    if (!message.ParseFromString(bytes) || message.refusal().code() != "removed") return;
    std::call_once(once, [&] { forgotten.set_value(); });
  };
  const std::future<void> confirmation = forgotten.get_future();
  {
    const std::lock_guard lock(starting);
    link = TRY(net::connect_link(loop, std::move(options)));
  }
  const bool confirmed = confirmation.wait_for(kLongestWait) == std::future_status::ready;
  loop.stop();
  return confirmed;
}

}  // namespace sublet::agent
