#include "agent/head/slurmctld.h"

#include <array>
#include <thread>

#include "agent/head/daemons.h"
#include "agent/model/own_files.h"
#include "common/base/log.h"
#include "common/base/messages.h"
#include "common/slurm/hostlist.h"

namespace sublet::agent {
namespace {

constexpr const char* kDropIn = "50-sublet-slurmctld.conf";
// Changes that arrive meanwhile share the next restart.
constexpr Duration kBetweenRestarts = 5s;

using NamedText = std::pair<const char*, const std::string&>;

// slurm.conf is last, since its presence lets the unit start.
std::array<NamedText, 3> texts_of(const v1::SlurmFiles& files) {
  return {{{"gres.conf", files.gres_conf()}, {"cgroup.conf", files.cgroup_conf()}, {"slurm.conf", files.slurm_conf()}}};
}

}  // namespace

Result<Outcome> Slurmctld::keep(const v1::HeadSection& section) {
  const Result<> running = put_right();
  const v1::SlurmFiles& files = section.files();
  const bool was_tried = files.digest() == state_->loaded().digest() || files.digest() == state_->loading().digest() ||
                         files.digest() == state_->rejected_digest();
  // New files may be the cure for a slurmctld that does not run, unless it is its state that is missing.
  if (section.has_files() && !was_tried && (running || running.error().code != "slurm_state_missing")) {
    if (const auto wait = TRY(change_to(files, running.has_value()))) return *wait;
  } else {
    TRY(running);
  }
  if (!section.has_files())
    return state_->has_loaded() ? settled() : waiting("waiting for the first node's hardware", 30s);
  if (files.digest() == state_->rejected_digest()) return files_rejected(state_->rejected_cause());
  // Files that were rejected get another try if they are ever wanted again.
  TRY(state_.change([](v1::HeadState& state) { state.clear_rejected_digest(); }));
  return settled();
}

// An edited file, a stopped daemon, or a change that was cut short. The last is finished and not undone, since jobs
// may already depend on it.
Result<> Slurmctld::put_right() {
  if (state_->has_loading()) return load_or_roll_back(v1::SlurmFiles(state_->loading()), slurm::Cost::restart);
  if (!state_->has_loaded()) return {};
  const v1::SlurmFiles loaded = state_->loaded();
  bool in_order = TRY(systemd_.show_one(kSlurmctld.unit)).running();
  for (const auto& [name, text] : texts_of(loaded)) {
    in_order = in_order && sys::file_matches(paths_.slurm_etc / name, text);
  }
  return in_order ? Result<>() : load(loaded, slurm::Cost::restart);
}

Result<std::optional<Outcome>> Slurmctld::change_to(const v1::SlurmFiles& files, bool running) {
  if (const auto pause = next_restart_ - SteadyClock::now(); pause > 0s) {
    return waiting("gathering changes for slurmctld", std::chrono::ceil<Duration>(pause));
  }
  for (const v1::SlurmFiles* before : {&state_->loaded(), &state_->loading()}) {
    if (const auto safe = check_no_job_is_lost(dropped_by(*before, files)); !safe) {
      return held(passing_hold("slurm_files_wait_for_jobs", blocks::kSetup, safe.error().message,
                               "the files are loaded once Slurm shows those jobs to have ended"),
                  2s);
    }
  }
  const Result<> fit = SlurmClient(paths_.runtime / "slurm.conf.draft").try_conf(files.slurm_conf());
  if (!fit) {
    TRY(fit.error().code == "invalid_slurm_files" ? reject(files, fit.error()) : fit);
    return std::nullopt;
  }
  const slurm::Release release = TRY(slurm::parse_release(TRY(slurm_.version())));
  const bool can_reconfigure = running && state_->has_loaded();
  TRY(load_or_roll_back(files,
                        can_reconfigure ? cost_of_change(release, state_->loaded(), files) : slurm::Cost::restart));
  return std::nullopt;
}

// The files are blamed only if slurmctld dies on them and comes up on the old ones. It then never ran on them, so going
// back drops no job. After any other failure the load stays owed.
Result<> Slurmctld::load_or_roll_back(const v1::SlurmFiles& files, slurm::Cost cost) {
  Result<> done = load(files, cost);
  if (!done && cost != slurm::Cost::restart) done = load(files, slurm::Cost::restart);
  const v1::SlurmFiles good = state_->loaded();
  if (done || done.error().code != "daemon_failed" || !state_->has_loaded() || good.digest() == files.digest())
    return done;
  TRY(load(good, slurm::Cost::restart));
  return reject(files, done.error());
}

Result<> Slurmctld::reject(const v1::SlurmFiles& files, const Error& cause) {
  return state_.change([&](v1::HeadState& state) {
    state.set_rejected_digest(files.digest());
    state.set_rejected_cause(one_line(cause.message));
  });
}

// A queue that cannot be read is not an empty one.
Result<> Slurmctld::check_no_job_is_lost(const Dropped& dropped) const {
  if (dropped.empty()) return {};
  const Strings jobs = TRY(jobs_on(dropped.nodes, TRY(slurm_.queue()).active));
  if (!jobs.empty()) {
    return fail("jobs_exist", "the new files drop {}, with {} there: {}", slurm::sorted_hostlist(dropped.nodes),
                count_of(jobs.size(), "job"), join(jobs, ", "));
  }
  for (const std::string& partition : dropped.partitions) {
    if (const size_t count = TRY(slurm_.count_jobs_in(partition)); count > 0) {
      return fail("jobs_exist", "the new files drop the partition {}, which has {}", partition, count_of(count, "job"));
    }
  }
  return {};
}

Result<> Slurmctld::load(const v1::SlurmFiles& files, slurm::Cost cost) {
  TRY(prepare_state_directory(files.cluster_name()));
  const bool nodes_may_run = state_->has_loaded();
  TRY(state_.change([&](v1::HeadState& state) { *state.mutable_loading() = files; }));
  for (const auto& [name, text] : texts_of(files)) {
    if (!nodes_may_run) TRY(set_aside(paths_.slurm_etc / name));
    TRY(sys::write_file(paths_.slurm_etc / name, text));
  }
  if (cost == slurm::Cost::restart) {
    TRY(restart_daemon(systemd_, kSlurmctld));
    TRY(await_answer());
  }
  // Only this sends the new files to the nodes on 22.05, so it follows a restart too.
  if (cost != slurm::Cost::none && nodes_may_run) {
    log::info("reconfiguring slurmctld");
    TRY(slurm_.reconfigure());
    TRY(await_answer());
    next_restart_ = SteadyClock::now() + kBetweenRestarts;
  }
  return state_.change([&](v1::HeadState& state) {
    *state.mutable_loaded() = files;
    state.clear_loading();
  });
}

// The marker lies among the state, so the unit's condition fails at boot too if that is gone.
Result<> Slurmctld::prepare_state_directory(const std::string& cluster) {
  const sys::Path marker = state_marker(cluster);
  if (!includes(state_->started_clusters(), cluster)) {
    TRY(sys::make_directory(marker.parent_path(), {.mode = 0755, .owner = sys::find_account("slurm")}));
    TRY(sys::write_file(marker, "slurmctld does not start without this file.\n"));
    TRY(state_.change([&](v1::HeadState& state) { state.add_started_clusters(cluster); }));
  }
  if (!sys::path_exists(marker)) {
    return fail("slurm_state_missing",
                "slurmctld's state is gone, and starting without it would end every job. Restore {0}, or accept that "
                "with `install -d -o slurm {0} && touch {1}`",
                marker.parent_path().native(), marker.native());
  }
  return systemd_.keep_drop_ins(kDropIn, {kSlurmctld.unit},
                                daemon_drop_in("After=slurmdbd.service\nConditionPathExists=" + marker.native()));
}

// It can listen for a moment before it dies of its configuration.
Result<> Slurmctld::await_answer() const {
  for (int tries = 1;; ++tries) {
    const auto answer = slurm_.nodes();
    if (answer) return {};
    TRY(await_listening(systemd_, kSlurmctld));
    if (tries == 10) return std::unexpected(answer.error());
    std::this_thread::sleep_for(200ms);
  }
}

sys::Path Slurmctld::state_marker(const std::string& cluster) const {
  return paths_.slurm_lib / "slurmctld" / cluster / "kept-by-sublet";
}

Result<> Slurmctld::stop() {
  TRY(systemd_.retire(kSlurmctld.unit));
  for (const auto& [name, text] : texts_of(state_->loaded())) TRY(remove_if_ours(paths_.slurm_etc / name));
  TRY(systemd_.keep_drop_ins(kDropIn, {}, ""));
  return state_.change([](v1::HeadState& state) {
    state.clear_loaded();
    state.clear_loading();
    state.clear_rejected_digest();
  });
}

}  // namespace sublet::agent
