// Real controllers on loopback, and the callers and agents that use them.
#pragma once

#include <condition_variable>
#include <deque>

#include "common/base/json.h"
#include "common/net/client.h"
#include "common/net/client_link.h"
#include "common/net/join_token.h"
#include "common/sys/files.h"
#include "controller/main/daemon.h"
#include "test/controller/world.h"
#include "test/support/scratch_dir.h"

namespace sublet::test {

inline constexpr Duration kLongest = 40s;

inline bool eventually(const std::function<bool()>& condition) {
  for (const auto deadline = SteadyClock::now() + kLongest; SteadyClock::now() < deadline;) {
    if (condition()) return true;
    std::this_thread::sleep_for(20ms);
  }
  return false;
}

template <typename Answer>
Answer as(const net::Response& response) {
  INFO(response.body);
  REQUIRE(response.status == 200);
  Answer answer;
  must(from_json(response.body, answer, UnknownFields::refuse));
  return answer;
}

// Empty for a success.
inline std::string code_of(const net::Response& response) {
  if (response.status == 200) return "";
  v1::ErrorResponse body;
  must(from_json(response.body, body, UnknownFields::refuse));
  return body.error().code();
}

// One link of an agent. It does not come back within a test.
class Agent {
 public:
  Agent(net::EventLoop& loop, uint16_t port, const net::Credentials& credentials) {
    net::ClientLinkOptions options{.endpoints = {{"127.0.0.1", port}}, .credentials = credentials};
    options.backoff = {.first = 1h, .longest = 1h};
    options.connected = [this](const std::string&) { arrive({}); };
    options.message = [this](std::string bytes) { arrive(std::move(bytes)); };
    options.disconnected = [this](const std::string&) { dropped_ = true; };
    link_ = must(net::connect_link(loop, std::move(options)));
    next();
  }

  void send(std::string bytes) { link_->send(std::move(bytes)); }

  void greet() {
    v1::AgentMessage message;
    message.mutable_hello()->set_version("0.1.0");
    send(message.SerializeAsString());
  }

  void report(const v1::Report& report) {
    v1::AgentMessage message;
    *message.mutable_report() = report;
    send(message.SerializeAsString());
  }

  v1::ControllerMessage await(const std::function<bool(const v1::ControllerMessage&)>& wanted) {
    v1::ControllerMessage message = next();
    while (!wanted(message)) message = next();
    return message;
  }
  v1::Assignment assignment() { return await(&v1::ControllerMessage::has_assignment).assignment(); }
  v1::Refusal refusal() { return await(&v1::ControllerMessage::has_refusal).refusal(); }
  v1::SlurmFiles files() {
    return await([](const auto& message) { return message.assignment().head().has_files(); })
        .assignment()
        .head()
        .files();
  }

  bool is_dropped() const { return dropped_; }
  // What has arrived and was not awaited.
  std::vector<v1::ControllerMessage> unread() {
    const std::lock_guard lock(mutex_);
    std::vector<v1::ControllerMessage> messages;
    for (const auto& bytes : inbox_) REQUIRE(messages.emplace_back().ParseFromString(bytes));
    return messages;
  }

 private:
  void arrive(std::string bytes) {
    const std::lock_guard lock(mutex_);
    inbox_.push_back(std::move(bytes));
    arrived_.notify_one();
  }

  v1::ControllerMessage next() {
    std::unique_lock lock(mutex_);
    REQUIRE(arrived_.wait_for(lock, kLongest, [&] { return !inbox_.empty(); }));
    v1::ControllerMessage message;
    REQUIRE(message.ParseFromString(inbox_.front()));
    inbox_.pop_front();
    return message;
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::string> inbox_;
  std::atomic<bool> dropped_ = false;
  std::unique_ptr<net::ClientLink> link_;
};

// A controller's options, and the ways in to one that runs with them.
struct Doors {
  ScratchDir dir;
  DaemonOptions options{dir.path() / "state", dir.path() / "run/api.sock", {"127.0.0.1", 0}, {"127.0.0.1", 0}};
  net::EventLoop loop;

  net::Response call(const net::Request& request) const { return must(net::call_unix(options.socket, request)); }
  net::Response post(const std::string& path, const std::string& json) const {
    return call({.method = "POST", .path = "/api/v1/" + path, .body = json});
  }
  net::Response get(const std::string& path, const std::map<std::string, std::string>& query = {}) const {
    return call({.path = "/api/v1/" + path, .query = query});
  }

  bool answers() const {
    const auto response = net::call_unix(options.socket, {.path = "/api/v1/status"});
    return response && response->status == 200;
  }
  bool takes_agents() const {
    const auto response = net::call_pinned(options.agent_listen, "no such CA", {}, {.connect_deadline = 5s});
    return refusal(response).code == "wrong_ca";
  }

  net::JoinToken token(const std::string& json = "{}") const {
    return must(net::parse_join_token(as<v1::JoinToken>(post("join-tokens", json)).token()));
  }

  v1::JoinResponse ask_to_join(const net::JoinToken& with, const std::string& name, const std::string& key) const {
    v1::JoinRequest request;
    request.set_token_secret(with.secret);
    request.set_name(name);
    request.set_certificate_request_pem(must(net::make_certificate_request(key)));
    const auto response =
        must(net::call_pinned(options.agent_listen, with.ca_fingerprint,
                              {.method = "POST", .path = "/v1/join", .body = request.SerializeAsString()}));
    v1::JoinResponse answer;
    REQUIRE(answer.ParseFromString(response.body));
    CHECK((response.status == 200) == answer.error_code().empty());
    return answer;
  }

  net::Credentials join(const std::string& name) const {
    const std::string key = must(net::make_key());
    const v1::JoinResponse joined = ask_to_join(token(), name, key);
    return {{key, joined.certificate_pem()}, joined.ca_pem()};
  }

  Agent link(const net::Credentials& credentials) { return {loop, options.agent_listen.port, credentials}; }
};

// In this process.
struct Running : Doors {
  std::unique_ptr<Daemon> daemon;

  // By default the lease outlasts any test, so a takeover proves that it was released.
  explicit Running(const std::string& store = "", Duration lease = 10min) {
    options.store = store;
    options.lease = lease;
    start();
  }

  void start() {
    daemon = must(Daemon::start(options));
    options.agent_listen.port = daemon->agent_port();
    options.api_listen.port = daemon->api_port();
  }
};

}  // namespace sublet::test
