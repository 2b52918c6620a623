#include "agent/gate/gate.h"

namespace sublet::agent {
namespace {

constexpr const char* kOpen = "open";
constexpr const char* kAdmitted = "admitted";
constexpr const char* kLatest = "latest";

Result<> check_job_id(const std::string& job_id) {
  if (parse_number<uint64_t>(job_id)) return {};
  return fail("invalid_job_id", "{} is not a job id", quote(job_id));
}

}  // namespace

Result<std::string> read_boot_id() { return std::string(trim(TRY(sys::read_file("/proc/sys/kernel/random/boot_id")))); }

Result<> Gate::admit(const std::string& job_id) const {
  Result<> admitted = record_admission(job_id);
  if (!admitted) {
    std::ignore = sys::write_file(refusals_ / kLatest, fmt::format("{} {}\n", job_id, format_time(Clock::now())));
  }
  return admitted;
}

Result<> Gate::record_admission(const std::string& job_id) const {
  TRY(check_job_id(job_id));
  const sys::Fd held = TRY(lock());
  if (!is_open()) return fail("gate_shut", "job {} is refused: this node is not lent to Slurm", job_id);
  TRY(sys::write_file(directory_ / kAdmitted / job_id, ""));
  return {};
}

Result<> Gate::close_admission(const std::string& job_id) const {
  TRY(check_job_id(job_id));
  TRY(sys::remove_file(directory_ / kAdmitted / job_id));
  return {};
}

Result<> Gate::prepare() const {
  for (const sys::Path& directory : directories_to_watch()) TRY(sys::make_directory(directory));
  return {};
}

Result<> Gate::open() const {
  const sys::Fd held = TRY(lock());
  TRY(sys::write_file(directory_ / kOpen, boot_id_));
  return {};
}

Result<> Gate::shut() const {
  const sys::Fd held = TRY(lock());
  TRY(sys::remove_file(directory_ / kOpen));
  return {};
}

bool Gate::is_open() const { return sys::read_file(directory_ / kOpen).value_or("") == boot_id_ && !boot_id_.empty(); }

Result<Strings> Gate::admissions() const {
  TRY(sys::make_directory(directory_ / kAdmitted));
  Strings names = TRY(sys::list_directory(directory_ / kAdmitted));
  std::erase_if(names, [](const std::string& name) { return !check_job_id(name); });
  return names;
}

bool Gate::has_refused() const { return sys::path_exists(refusals_ / kLatest); }

Result<> Gate::forget_refusals(Duration older_than) const {
  const sys::Path record = refusals_ / kLatest;
  std::error_code missing;
  const auto written = std::filesystem::last_write_time(record, missing);
  if (!missing && std::chrono::file_clock::now() - written >= older_than) TRY(sys::remove_file(record));
  return {};
}

std::vector<sys::Path> Gate::directories_to_watch() const { return {directory_ / kAdmitted, refusals_}; }

Result<sys::Fd> Gate::lock() const {
  TRY(sys::make_directory(directory_ / kAdmitted));
  return sys::lock_file(directory_ / "lock", sys::Contention::wait);
}

}  // namespace sublet::agent
