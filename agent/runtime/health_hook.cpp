#include "agent/runtime/health_hook.h"

#include "agent/handover/hooks.h"
#include "common/base/messages.h"

namespace sublet::agent {
namespace {

constexpr size_t kLineBytes = 200;

Duration or_default(uint32_t seconds, Duration otherwise) {
  return seconds == 0 ? otherwise : std::chrono::seconds(seconds);
}

Duration timeout_of(const v1::HealthSection& check) { return or_default(check.timeout_seconds(), 30s); }

// Colours are escape sequences, which would otherwise leave their digits behind.
std::string without_colours(std::string text) {
  for (size_t start = text.find("\x1b["); start != std::string::npos; start = text.find("\x1b[", start)) {
    const size_t end = text.find_first_not_of("0123456789;", start + 2);
    text.erase(start, end == std::string::npos ? end : end + 1 - start);
  }
  return text;
}

std::string last_line(std::string_view text) {
  constexpr size_t kTailBytes = 8192;
  text = trim(text);
  const Strings found =
      lines(without_colours(std::string(text.substr(text.size() - std::min(text.size(), kTailBytes)))));
  return found.empty() ? "" : one_line(found.back(), kLineBytes);
}

}  // namespace

Duration interval_of(const v1::HealthSection& check) { return or_default(check.interval_seconds(), 1min); }

std::string last_words(const sys::Output& output) {
  Strings said{last_line(output.out), last_line(output.err)};
  std::erase(said, "");
  return join(said, "; ");
}

std::optional<v1::Hold> HealthHook::run(const v1::HealthSection& check, const Strings& environment) {
  if (const auto usable = check_hook(directory_, check.hook()); !usable) {
    return admin_hold("health_hook_failed", blocks::kJobs, "the health hook cannot be run: " + usable.error().message,
                      "put it there, executable, and owned and writable by root alone; or correct health.hook");
  }
  const Result<> passed = attempt(check, environment);
  if (passed) return std::nullopt;
  unit_may_remain_ = !forget_unit(systemd_, kHealthHookUnit);
  return admin_hold("health_hook_failed", blocks::kJobs,
                    fmt::format("the health hook {} {}", check.hook(), passed.error().message),
                    fmt::format("run {} on the node, and mend what it reports", (directory_ / check.hook()).native()));
}

// Only for a oneshot does systemd take death by SIGTERM for a failure. A run that is stuck in the kernel keeps its
// unit's name in use, so no more pile up behind it.
Result<> HealthHook::attempt(const v1::HealthSection& check, const Strings& environment) {
  if (std::exchange(unit_may_remain_, false)) std::ignore = forget_unit(systemd_, kHealthHookUnit);
  Strings options{"--pipe",
                  "--service-type=oneshot",
                  "--description=Sublet health hook",
                  "--property=LogLevelMax=notice",
                  "--property=TimeoutStopSec=2",
                  fmt::format("--property=TimeoutStartSec={}", timeout_of(check) / 1s)};
  for (const std::string& variable : environment) options.push_back("--setenv=" + variable);
  const auto output =
      systemd_.run_transient(kHealthHookUnit, options, {directory_ / check.hook()}, timeout_of(check) + 30s);
  if (!output) return fail(output.error().code, "gave no result: {}", output.error().message);
  if (output->status == 0) return {};
  return std::unexpected(failure_of(check, *output));
}

Error HealthHook::failure_of(const v1::HealthSection& check, const sys::Output& output) const {
  const Unit unit = systemd_.show_one(kHealthHookUnit).value_or(Unit());
  std::string what = "failed";
  if (unit.result == "timeout") what = "did not finish within " + format_duration(timeout_of(check));
  if (unit.result == "signal" || unit.result == "core-dump") what = fmt::format("died of signal {}", unit.exit_status);
  if (unit.result == "exit-code") {
    what = unit.exit_status == kCannotExecute ? std::string(kCannotExecuteText)
                                              : fmt::format("failed with status {}", unit.exit_status);
  }
  const std::string said = last_words(output);
  return {"hook_failed", said.empty() ? what : what + ": " + said};
}

void HealthHook::interrupt() const { std::ignore = systemd_.control({"stop"}, {kHealthHookUnit}, 30s); }

}  // namespace sublet::agent
