// One life of a machine's agent. The real View, hello, acceptance of assignments, handover and rules for waking a lane
// run in it. Its glue follows agent/runtime, which needs threads and sockets; the host and health lanes are models.
#pragma once

#include "agent/handover/handover.h"
#include "agent/runtime/view.h"
#include "test/sim/head.h"
#include "test/sim/node_machine.h"
#include "test/sim/wire.h"

namespace sublet::sim {

class Agent : public std::enable_shared_from_this<Agent> {
 public:
  // Joins the wire to some controller, if one can be reached.
  using Dial = std::function<bool(const Host&, const std::shared_ptr<Wire>&)>;

  Agent(Process process, Dial dial);

  void start();
  void kill();
  void cut_link();
  // Root has changed the orders on the disk.
  void read_orders();
  const agent::View& view() const { return view_; }

 private:
  struct Lane {
    Duration (Agent::*pass)();
    std::string (*inputs_of)(const agent::View&);
    std::string inputs;
    uint64_t alarm = 0;  // Only the latest rings.
    bool in_pass = false;
    bool due = false;
  };

  // agent.cpp
  void after(Duration delay, Task task);
  void view_changed();
  void wake(Lane& lane);
  void set_alarm(Lane& lane, Duration delay);
  void connect();
  void disconnected();
  void receive(const std::string& bytes);
  void follow(v1::Assignment received);
  void send_report();

  // agent_lanes.cpp
  Duration health_pass();
  Duration host_pass();
  Duration head_pass();
  Duration handover_pass();
  agent::Outcome install(const v1::ClusterSection& cluster, bool is_head);
  void keep_head(const v1::Assignment& assignment);
  void entered(const v1::HandoverState& state);
  void publish_handover(const agent::Outcome& outcome);
  void note_daemons();

  Process process_;
  Run& run_;
  Host& host_;
  Dial dial_;
  agent::View view_;
  std::shared_ptr<Wire> wire_;
  std::string sent_report_;
  Lane health_lane_, host_lane_, head_lane_, handover_lane_;

  NodeMachine machine_{process_};
  agent::Handover handover_{machine_, [this](const v1::HandoverState& state) { entered(state); }};
  v1::Stamp handover_stamp_;
  v1::LocalOrders handover_orders_;
  std::optional<Time> installed_at_;
  Head head_{process_};
  agent::Outcome head_outcome_;
  std::string head_kept_inputs_;
  Time next_head_keep_;
};

v1::Hardware hardware_of(const Host& host);

}  // namespace sublet::sim
