// The agent's side of the protocol: takes assignments and advice onto the board, and sends the report when it changes.
#pragma once

#include "agent/model/stored.h"
#include "agent/runtime/board.h"
#include "common/net/client_link.h"
#include "sublet/v1/agent_state.pb.h"

namespace sublet::agent {

class ControllerLink {
 public:
  ControllerLink(Board& board, Stored<v1::Assignment> assignment) : board_(board), stored_(std::move(assignment)) {}

  Result<> start(net::EventLoop& loop, const v1::Identity& identity, const std::string& key_pem);

 private:
  void connected(const std::string& local_address);
  void disconnected(const std::string& reason);
  void receive(const std::string& bytes);
  void follow(const v1::Assignment& received);
  void send_report(const View& view);

  Board& board_;
  Stored<v1::Assignment> stored_;
  std::string last_complaint_;  // So that a controller that stays away fills no log.
  // These two are used under the board's lock.
  std::unique_ptr<net::ClientLink> link_;
  std::optional<std::string> sent_report_;
};

}  // namespace sublet::agent
