#include "agent/runtime/health_endpoint.h"

namespace sublet::agent {
namespace {

net::Response text(int status, const std::string& line) { return {status, std::string(net::kPlainText), line + "\n"}; }

}  // namespace

net::Response answer_health(const net::Request& request, const View& view) {
  if (request.path != "/healthz" && request.path != "/readyz") return text(404, "not found: try /healthz or /readyz");
  if (request.method != "GET" && request.method != "HEAD") return text(405, "use GET");
  if (request.path == "/healthz") return text(200, "ok");
  if (!view.connected) return text(503, "not connected to the controller");
  if (!view.assignment->has_stamp()) return text(503, "waiting for the first assignment");
  return text(200, "ok");
}

}  // namespace sublet::agent
