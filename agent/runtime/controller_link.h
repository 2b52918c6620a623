// The agent's side of the protocol: takes assignments and advice onto the board, sends the report when it changes,
// and renews the certificate.
#pragma once

#include <set>

#include "agent/model/stored.h"
#include "agent/runtime/board.h"
#include "agent/runtime/lane.h"
#include "agent/runtime/renewal.h"
#include "common/net/client_link.h"

namespace sublet::agent {

// Those that the machine joined with, and then the assignment's. One of the latter that is no address is left out.
std::vector<net::Endpoint> controllers_of(std::vector<net::Endpoint> joined_with, const v1::Assignment& assignment);

class ControllerLink {
 public:
  ControllerLink(Board& board, Stored<v1::Assignment> assignment) : board_(board), stored_(std::move(assignment)) {}

  Result<> start(net::EventLoop& loop, const Paths& paths, const v1::Identity& identity, const std::string& key_pem);

 private:
  void connected(const std::string& local_address);
  void disconnected(const std::string& reason);
  void receive(const std::string& bytes);
  void welcomed(const v1::Welcome& welcome);
  void follow(const v1::Assignment& received);
  void send_report(const View& view);
  void renew_if_due();
  Result<> take_certificate(const v1::Certificate& answer);
  Result<> take_stored_certificate();
  void complain(const std::string& complaint);

  Board& board_;
  Stored<v1::Assignment> stored_;
  std::vector<net::Endpoint> joined_with_;
  std::optional<Renewal> renewal_;
  std::set<std::string> complaints_;        // Since the last Welcome, so that controllers that stay away fill no log.
  std::optional<std::string> sent_report_;  // Used under the board's lock.
  std::unique_ptr<net::ClientLink> link_;   // Set under that lock, which each link's first callback takes.
  std::optional<Lane> renewal_lane_;
};

}  // namespace sublet::agent
