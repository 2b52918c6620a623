#include "common/net/api_token.h"
#include "common/net/backoff.h"
#include "common/net/join_token.h"
#include "test/common/net/fixtures.h"

namespace sublet::net {
namespace {

TEST_CASE("a join token survives a file's BOM and line ending") {
  const JoinToken token{std::string(64, 'a'), make_join_secret()};
  const JoinToken read = must(parse_join_token("\xEF\xBB\xBF " + format_join_token(token) + "\r\n"));
  CHECK(read.ca_fingerprint == token.ca_fingerprint);
  CHECK(read.secret == token.secret);
  CHECK(make_join_secret() != token.secret);
}

TEST_CASE("a damaged join token is refused without being quoted") {
  const std::string secret = make_join_secret();
  const std::string text = format_join_token({std::string(64, 'a'), secret});
  for (size_t length = 0; length < text.size(); ++length) CHECK_FALSE(parse_join_token(text.substr(0, length)));
  CHECK_THAT(refusal(parse_join_token(text.substr(0, 90))).message, Contains("cut off"));
  CHECK_THAT(refusal(parse_join_token(text + "0")).message, Contains("too long") && !Contains(secret));
  CHECK_THAT(refusal(parse_join_token("sublet1-" + std::string(97, 'a'))).message, Contains("garbled"));
}

TEST_CASE("a token of the other kind, or in UTF-16, is named as such") {
  const ApiToken token{std::string(64, 'a'), make_api_secret()};
  const std::string text = format_api_token(token);
  CHECK(text == "sublet-api1-" + token.ca_fingerprint + "-" + token.secret);
  CHECK(must(parse_api_token(text + "\r\n")).secret == token.secret);
  CHECK_THAT(refusal(parse_join_token(text)).message, Contains("is an API token, not a join token"));
  CHECK_THAT(refusal(parse_api_token(format_join_token({token.ca_fingerprint, token.secret}))).message,
             Contains("is a join token, not an API token") && !Contains(token.secret));
  const std::string wide =
      GENERATE(std::string("\xFF\xFEs\0", 4), std::string("\xFE\xFF\0s", 4), std::string("s\0u\0", 4));
  CHECK_THAT(refusal(parse_api_token(wide)).message, Contains("UTF-16"));
}

TEST_CASE("endpoints take a default port, and IPv6 goes in brackets") {
  const std::vector<Endpoint> expected = {{"head", 7710}, {"10.0.0.1", 80}, {"fd00::1", 7710}, {"::1", 9}};
  CHECK(must(parse_endpoints("head, 10.0.0.1:80,[fd00::1],[::1]:9", kAgentPort)) == expected);
  CHECK(to_string(expected[3]) == "[::1]:9");
  CHECK(must(parse_endpoint("127.0.0.1:0", 1)).port == 0);
  CHECK_THAT(refusal(parse_endpoint("fd00::1", 1)).message, Contains("brackets"));
}

TEST_CASE("a malformed endpoint is refused") {
  const std::string text =
      GENERATE("", "a,", ":1", "a:", "a:0", "a:65536", "a:-1", "a b", "[::1", "[a]", "[::1]9", "http://a");
  CHECK(refusal(parse_endpoints(text, kAgentPort)).code == "bad_address");
}

TEST_CASE("a URL gives its scheme's port and a target") {
  const Url url = must(parse_url("HTTPS://example.test?a=%20#part"));
  CHECK(url.tls);
  CHECK(url.endpoint == Endpoint{"example.test", 443});
  CHECK(url.target == "/?a=%20");
  CHECK(must(parse_url("http://[::1]:8000/health")).endpoint == Endpoint{"::1", 8000});
}

TEST_CASE("a malformed URL is refused") {
  const std::string text = GENERATE("", "a/b", "ftp://a", "http://", "http://a:0", "http://a/b c", "http://a/\r\nX: y");
  CHECK(refusal(parse_url(text)).code == "bad_url");
  CHECK_THAT(refusal(parse_url("http://me:hunter2@a/")).message, !Contains("hunter2"));
}

TEST_CASE("a path and a query survive encoding") {
  const Request request{.path = "/nodes/a b?%#é", .query = {{"node", "gpu[1-2]&x=+"}, {"empty", ""}}};
  const Request decoded = must(decode_target(encode_target(request)));
  CHECK(decoded.path == request.path);
  CHECK(decoded.query == request.query);
}

TEST_CASE("a malformed target is refused") {
  const std::string target = GENERATE("", "x", "/%", "/%4", "/%4z", "/%-1", "/%00", "/%FF", "/?a=1&a=2");
  CHECK(refusal(decode_target(target)).code == "bad_request");
}

TEST_CASE("the retry delay doubles up to its cap, and jitter takes off up to half") {
  CHECK(retry_delay({}, 0, 1) == 200ms);
  CHECK(retry_delay({}, 0, 0) == 100ms);
  CHECK(retry_delay({}, 3, 1) == 1600ms);
  CHECK(retry_delay({}, 5, 1) == 5s);
  CHECK(retry_delay({}, ~0U, 0) == 2500ms);
}

}  // namespace
}  // namespace sublet::net
