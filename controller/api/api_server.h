// The API's two doors. On the Unix socket the kernel says who asks; on TLS a token does. Both are open whoever leads.
#pragma once

#include <variant>

#include "common/net/server.h"
#include "controller/api/forwarding.h"
#include "controller/api/workers.h"
#include "controller/core/controller.h"
#include "controller/model/access.h"

namespace sublet::controller {

// Root and the controller's own user. Their names are looked up once, since a look-up may block.
class Administrators {
 public:
  Administrators();

  // The peer's user name, or the error "forbidden".
  Result<std::string> name_of(const net::Peer& peer) const;

 private:
  std::map<uid_t, std::string> names_;
};

struct NoLeader {
  std::string cause;
};

struct OwnTerm {
  CoreThread* core;
  Controller* controller;
  net::Endpoint agents;  // Where it listens for them.
};

using Leader = std::variant<NoLeader, OwnTerm, OtherLeader>;

// It must outlive every core thread that it is pointed at.
class ApiServer {
 public:
  // `make_backup` runs on a thread of its own, one call at a time.
  ApiServer(net::EventLoop& loop, std::function<Result<std::string>()> make_backup)
      : loop_(loop), make_backup_(std::move(make_backup)) {}

  Result<> open_socket(const std::filesystem::path& socket);
  // In place of any earlier one. Gives the port in use.
  Result<uint16_t> open_port(const net::Endpoint& endpoint, const net::Identity& ca);

  // From any thread. Once it returns, the leader before is handed nothing more.
  void point_at(Leader leader);

 private:
  struct Question;

  net::ServerOptions server_options();
  Result<> take(const std::shared_ptr<Question>& question);
  Result<> ask(const OwnTerm& term, const std::shared_ptr<Question>& question);
  Result<> ask(const OtherLeader& leader, const std::shared_ptr<Question>& question);
  static Result<> ask(const NoLeader& nobody, const std::shared_ptr<Question>& question);
  Result<> answer_in(const OwnTerm& term, const std::shared_ptr<Question>& question);
  Result<> back_up(const Caller& caller, const std::shared_ptr<Question>& question);

  static constexpr size_t kMaxForwards = 64;

  net::EventLoop& loop_;
  std::function<Result<std::string>()> make_backup_;
  Administrators administrators_;
  std::mutex mutex_;
  Leader leader_ = NoLeader{"it is starting"};
  std::atomic<bool> backing_up_ = false;
  Workers backups_{2};  // One may still be handing its answer over.
  Workers forwards_{kMaxForwards};
  std::unique_ptr<net::Server> socket_;
  std::unique_ptr<net::Server> port_;
};

}  // namespace sublet::controller
