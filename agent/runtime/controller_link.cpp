#include "agent/runtime/controller_link.h"

#include "agent/model/assignment.h"
#include "agent/model/hello.h"
#include "agent/runtime/passes.h"
#include "common/base/log.h"
#include "common/sys/interfaces.h"

namespace sublet::agent {

Result<> ControllerLink::start(net::EventLoop& loop, const v1::Identity& identity, const std::string& key_pem) {
  net::ClientLinkOptions options{
      .endpoints = TRY(net::parse_endpoints(join(identity.controllers(), ","), net::kAgentPort)),
      .credentials = {{key_pem, identity.certificate_pem()}, identity.ca_pem()},
      .connected = [this](const std::string& address) { connected(address); },
      .message = [this](const std::string& bytes) { receive(bytes); },
      .disconnected = [this](const std::string& reason) { disconnected(reason); }};
  board_.observe([this](const View& view) { send_report(view); });
  Result<> started;
  // Under the lock, since the first callback may come before `link_` is set.
  board_.update([&](View& /*view*/) {
    auto link = net::connect_link(loop, std::move(options));
    if (link) link_ = std::move(*link);
    if (!link) started = std::unexpected(link.error());
  });
  return started;
}

void ControllerLink::connected(const std::string& local_address) {
  board_.update([&](View& view) {
    v1::AgentMessage message;
    *message.mutable_hello() = hello_of(view.node_name, *view.assignment, Clock::now());
    link_->send(message.SerializeAsString());
    // A link that comes back by another interface must not move the node under its jobs.
    if (!includes(sys::local_addresses(), view.link_address)) view.link_address = local_address;
    HealthPass::note_address(view);
  });
}

void ControllerLink::disconnected(const std::string& reason) {
  if (std::exchange(last_complaint_, reason) != reason) log::warning("no link to the controller: {}", reason);
  board_.update([this](View& view) {
    view.connected = false;
    // Its holds stay: a fault has not gone just because nobody can see it.
    view.advice.clear_slurm();
    view.advice.clear_drain();
    sent_report_.reset();
  });
}

void ControllerLink::receive(const std::string& bytes) {
  v1::ControllerMessage message;
  if (!message.ParseFromString(bytes)) return log::error("ignoring a malformed message from the controller");
  if (message.has_assignment()) follow(message.assignment());
  if (message.has_advice()) board_.update([&](View& view) { view.advice = message.advice(); });
  if (message.has_refusal()) log::error("the controller refuses this machine: {}", message.refusal().message());
  if (message.has_welcome()) {
    log::info("connected to the controller, version {}", message.welcome().version());
    last_complaint_.clear();
    board_.update([](View& view) { view.connected = true; });
  }
}

void ControllerLink::follow(const v1::Assignment& received) {
  auto accepted = accept_assignment(*board_.read().assignment, received);
  if (!accepted) return log::error("{}", accepted.error().message);
  // It is followed even if it cannot be kept: a full disk must not hide a reclaim.
  if (const auto kept = stored_.replace(*accepted); !kept) log::error("{}", kept.error().message);
  board_.update([&](View& view) { view.assignment = std::make_shared<v1::Assignment>(std::move(*accepted)); });
}

void ControllerLink::send_report(const View& view) {
  if (!view.connected) return;
  std::string report = view.report.SerializeAsString();
  if (report == sent_report_) return;
  sent_report_ = std::move(report);
  v1::AgentMessage message;
  *message.mutable_report() = view.report;
  *message.mutable_report()->mutable_sent_at() = to_timestamp(Clock::now());
  link_->send(message.SerializeAsString());
}

}  // namespace sublet::agent
