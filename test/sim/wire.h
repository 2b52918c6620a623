// One link between an agent and a controller. Like a websocket, it keeps order and loses nothing until it is cut.
#pragma once

#include "common/net/link.h"
#include "test/sim/run.h"

namespace sublet::sim {

// Its face as a net::Link is the controller's end.
class Wire final : public net::Link, public std::enable_shared_from_this<Wire> {
 public:
  // Nothing is called once `process` is gone.
  struct End {
    std::weak_ptr<void> process;
    std::function<void(const std::string&)> receive;
    Task closed;
    Time busy_until;  // When the last message sent to it arrives.
  };

  explicit Wire(Run& run) : run_(run) {}

  void send(std::string message) override { carry(agent, std::move(message)); }
  void close() override;
  void send_up(std::string message) { carry(controller, std::move(message)); }
  // What is on its way is lost, and each end notices in its own time.
  void cut();
  // The controller has died. What it had sent may still arrive.
  void abandon();

  End agent;
  End controller;

 private:
  void carry(End& to, std::string message);
  Duration delay_to(End& end);

  Run& run_;
  bool closing_ = false;
  bool cut_ = false;
};

}  // namespace sublet::sim
