#include "controller/model/report.h"

#include "common/base/time.h"
#include "common/slurm/hardware.h"
#include "common/slurm/names.h"
#include "common/slurm/release.h"
#include "common/sys/interfaces.h"

namespace sublet::controller {
namespace {

constexpr int kMaxHolds = 64;
constexpr int kMaxDaemons = 16;
constexpr int kMaxJobs = 1'000'000;
constexpr size_t kMaxWordBytes = 128;

using Holds = google::protobuf::RepeatedPtrField<v1::Hold>;

std::unexpected<Error> invalid(std::string_view field, std::string_view cause) {
  return fail("invalid_report", "{}: {}", field, cause);
}

template <typename T>
Result<T> in_field(std::string_view field, Result<T> result) {
  if (!result) return invalid(field, result.error().message);
  return result;
}

Result<> check_count(std::string_view field, int count, int most) {
  if (count > most) return invalid(field, fmt::format("{} entries, over the limit of {}", count, most));
  return {};
}

void clean_text(std::string* text) { *text = one_line(*text); }
void clean_word(std::string* text) { *text = one_line(*text, kMaxWordBytes); }

Result<> check_holds(std::string_view field, Holds& holds) {
  TRY(check_count(field, holds.size(), kMaxHolds));
  for (auto& hold : holds) {
    clean_word(hold.mutable_code());
    clean_word(hold.mutable_blocks());
    clean_text(hold.mutable_message());
    clean_text(hold.mutable_remedy());
  }
  return {};
}

Result<> check_progress(std::string_view lane, v1::Progress& progress) {
  clean_text(progress.mutable_activity());
  return check_holds(fmt::format("{}.progress.holds", lane), *progress.mutable_holds());
}

Result<> check_hardware(v1::Hardware& hardware) {
  for (auto& gpu : *hardware.mutable_gpus()) clean_word(gpu.mutable_name());
  return in_field("machine.hardware", slurm::check_hardware(hardware));
}

Result<> check_machine(v1::MachineReport& machine) {
  if (!machine.hostname().empty()) TRY(in_field("machine.hostname", slurm::check_hostname(machine.hostname())));
  if (!machine.address().empty() && !sys::parse_ipv4(machine.address())) {
    return invalid("machine.address", quote(machine.address()) + " is not an IPv4 address");
  }
  if (machine.has_hardware()) TRY(check_hardware(*machine.mutable_hardware()));
  if (machine.cgroups().version() > 2) return invalid("machine.cgroups.version", "it is neither 1 nor 2");
  return check_holds("machine.holds", *machine.mutable_holds());
}

Result<> check_version(std::string_view field, const std::string& version) {
  if (version.empty()) return {};
  if (version.size() > kMaxWordBytes || !is_made_of(version, ".-+:~_")) {
    return invalid(field, quote(version) + " is not a version");
  }
  TRY(in_field(field, slurm::parse_release(version)));
  return {};
}

Result<> check_host(v1::HostReport& host) {
  TRY(check_version("host.slurm_version", host.slurm_version()));
  TRY(check_version("host.slurm_candidate_version", host.slurm_candidate_version()));
  TRY(check_count("host.daemons", host.daemons_size(), kMaxDaemons));
  for (auto& daemon : *host.mutable_daemons()) clean_word(&daemon);
  return check_progress("host", *host.mutable_progress());
}

Result<> check_handover(v1::HandoverReport& handover) {
  if (!v1::Phase_IsValid(handover.phase())) return invalid("handover.phase", "this controller knows no such phase");
  clean_word(handover.mutable_failed_loan_id());
  clean_word(handover.mutable_ended_loan_id());
  if (handover.has_since()) *handover.mutable_since() = to_timestamp(from_timestamp(handover.since()));
  return check_progress("handover", *handover.mutable_progress());
}

Result<Watch> check_watch(v1::SlurmWatch watch) {
  TRY(check_count("head.watch.nodes", watch.nodes_size(), slurm::kMaxHostlistNames));
  TRY(check_count("head.watch.jobs", watch.jobs_size(), kMaxJobs));
  for (auto& node : *watch.mutable_nodes()) {
    clean_word(node.mutable_name());
    clean_word(node.mutable_state());
    clean_text(node.mutable_reason());
  }
  for (auto& job : *watch.mutable_jobs()) {
    job.set_nodes(join(words(job.nodes()), " "));  // A hostlist may hold line ends between its names.
    for (auto* word : {job.mutable_id(), job.mutable_state(), job.mutable_user(), job.mutable_partition()}) {
      clean_word(word);
    }
  }
  return in_field("head.watch.jobs.nodes", Watch::index(std::move(watch)));
}

Result<std::shared_ptr<const Watch>> check_head(v1::HeadReport& head, bool from_head) {
  TRY(check_progress("head", *head.mutable_progress()));
  clean_word(head.mutable_loaded_digest());
  if (!from_head) head.clear_loaded_digest();
  std::shared_ptr<const Watch> watch;
  if (from_head && head.has_watch())
    watch = std::make_shared<Watch>(TRY(check_watch(std::move(*head.mutable_watch()))));
  head.clear_watch();
  return watch;
}

template <typename Record>
void clean_record(Record& record) {
  clean_word(record.mutable_id());
  clean_word(record.mutable_by());
  clean_text(record.mutable_note());
  *record.mutable_since() = to_timestamp(from_timestamp(record.since()));
}

}  // namespace

Result<v1::Held> check_held(v1::Held held) {
  held.DiscardUnknownFields();
  if (held.has_hardware() && !check_hardware(*held.mutable_hardware())) {
    return fail("malformed", "the hardware that this agent holds is unfit for slurm.conf");
  }
  if (held.has_loan()) clean_record(*held.mutable_loan());
  if (held.has_maintenance()) clean_record(*held.mutable_maintenance());
  clean_word(held.mutable_head_hostname());
  clean_word(held.mutable_head_address());
  return held;
}

Result<CheckedReport> check_report(v1::Report report, bool from_head) {
  report.DiscardUnknownFields();
  CheckedReport checked;
  if (report.has_machine()) TRY(check_machine(*report.mutable_machine()));
  if (report.has_host()) TRY(check_host(*report.mutable_host()));
  if (report.has_handover()) TRY(check_handover(*report.mutable_handover()));
  if (report.has_head()) checked.watch = TRY(check_head(*report.mutable_head(), from_head));
  checked.report = std::move(report);
  return checked;
}

}  // namespace sublet::controller
