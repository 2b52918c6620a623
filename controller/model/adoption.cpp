#include "controller/model/adoption.h"

#include "common/base/messages.h"
#include "common/slurm/names.h"
#include "controller/model/held_settings.h"
#include "controller/model/recovery.h"
#include "controller/model/report.h"
#include "controller/model/roles.h"
#include "controller/model/settings_change.h"
#include "controller/settings/settings.h"

namespace sublet::controller {
namespace {

// No store loses this many terms, and an epoch without a bound could leave none to outrank it.
constexpr uint64_t kMaxLostTerms = 1'000'000'000;

// Gathers what is taken from one machine into one delta.
class Adopter {
 public:
  Adopter(const Situation& situation, v1::MachineRecord machine, Delta delta)
      : situation_(situation), state_(situation.state), machine_(std::move(machine)), delta_(std::move(delta)) {}

  Delta take(const v1::Held& held, Time now) && {
    take_settings(held);
    take_tenants(held);
    machine_.mutable_witness()->set_had_part(held.node() || held.head() || held.login());
    if (held.has_owner()) *machine_.mutable_witness()->mutable_owner() = held.owner();
    return std::move(*this).finish(now);
  }

  Delta finish(Time now) && {
    const std::string& name = machine_.name();
    const auto* before = state_.machine(name);
    if (delta_.empty() && before && same(*before, machine_)) return {};
    const std::string taken = join(machine_.witness().adopted(), "; ");
    const std::string summary = fmt::format("{} holds changes that the store has lost.{}", name,
                                            taken.empty() ? "" : fmt::format(" Adopted: {}.", taken));
    delta_.history.push_back(Occasion{.by = name, .now = now}.event("adopt", one_line(summary, 1000), {name}));
    delta_.machines[name] = std::move(machine_);
    return std::move(delta_);
  }

 private:
  const v1::ClusterRecord& cluster() const { return delta_.cluster ? *delta_.cluster : state_.cluster; }
  void note(const std::string& what) {
    if (!includes(machine_.witness().adopted(), what)) machine_.mutable_witness()->add_adopted(what);
  }

  // Members may have missed each other's last changes, so the one with the latest stamp speaks for the cluster.
  bool speaks_for_cluster(const v1::Held& held) {
    if (!cluster().has_recovery() || held.cluster_name().empty()) return false;
    const v1::Stamp& stamp = machine_.witness().stamp();
    const v1::Recovery& known = cluster().recovery();
    if (!known.head_hostname().empty() && compare(stamp, known.newest()) < 0) {
      // The newest may have named no node, without which Slurm could not be turned on.
      const bool is_still_off = !state_.layout.enabled && !cluster().end_jobs();
      return (held.head() || is_still_off) && held.head_hostname() == known.head_hostname() &&
             held.head_address() == known.head_address();
    }
    v1::ClusterRecord next = cluster();
    *next.mutable_recovery()->mutable_newest() = stamp;
    next.mutable_recovery()->set_head_hostname(held.head_hostname());
    next.mutable_recovery()->set_head_address(held.head_address());
    if (!same(next, cluster())) delta_.cluster = next;
    return true;
  }

  void take_settings(const v1::Held& held) {
    const std::string& name = machine_.name();
    v1::Settings next = state_.settings;
    const bool speaks = speaks_for_cluster(held);
    if (speaks) take_cluster(next, state_, name, held);
    if (name == next.slurm().head() && !held.partition().empty() && held.partition() != partition(next)) {
      if (cluster().has_recovery()) next.mutable_slurm()->set_partition(held.partition());
    }
    if (next.slurm().enabled()) take_part(next, state_, name, held);
    // What a late machine brings goes out unconfirmed, so it must change no other node's owner.
    const OwnerShare share = speaks                     ? OwnerShare::all
                             : cluster().has_recovery() ? OwnerShare::units
                                                        : OwnerShare::nothing;
    if (held.node() && held.has_owner()) take_owner(next, name, held.owner(), share);
    const Strings changes = describe_changes(state_.settings, next);
    if (changes.empty()) return;
    if (const auto valid = validate_settings(next); !valid) {
      return note(one_line("not its part in the cluster, since " + valid.error().message));
    }
    for (const std::string& change : changes) note(one_line(change));
    store_settings(next);
  }

  void store_settings(const v1::Settings& next) {
    const v1::ClusterRecord wanted = cluster();
    delta_.settings = next;
    update_kept_state(delta_, situation_, Layout(next));
    if (wanted.has_recovery()) *delta_.cluster->mutable_recovery() = wanted.recovery();
    // A cluster that agents were told of may have run, and so may have jobs.
    if (next.slurm().enabled()) delta_.cluster->set_has_run(true);
    if (const auto kept = delta_.machines.extract(machine_.name())) machine_.set_listed(kept.mapped().listed());
  }

  // A node of some other slurmctld than the store's is not lent to this one. It waits for its jobs as in any reclaim.
  bool is_our_node(const v1::Held& held) const {
    const Layout layout = delta_.settings ? Layout(*delta_.settings) : state_.layout;
    if (!held.node() || !layout.enabled || !is_named(layout, machine_)) return false;
    if (cluster().has_recovery() || held.cluster_name().empty()) return true;
    // A head that has not reported to this store is not known to be another.
    const std::string head = state_.head() ? state_.head()->hostname() : "";
    return held.cluster_name() == layout.cluster_name && (head.empty() || held.head_hostname() == head);
  }

  void take_tenants(const v1::Held& held) {
    const std::string& name = machine_.name();
    const bool ours = is_our_node(held);
    const v1::Loan* kept = state_.loan(name);
    if (ours && held.has_loan()) {
      if (!kept || !same(*kept, held.loan())) delta_.loans[name] = held.loan();
      if (!kept) note("its loan");
    } else if (kept) {
      delta_.loans[name] = std::nullopt;
      note("the end of its loan");
    }
    const bool maintained = ours && held.has_maintenance();
    if (maintained != machine_.has_maintenance()) note(maintained ? "its maintenance" : "the end of its maintenance");
    machine_.clear_maintenance();
    if (maintained) *machine_.mutable_maintenance() = held.maintenance();
    if (held.node() && cluster().end_jobs()) delta_.cluster.emplace(v1::ClusterRecord(cluster())).set_end_jobs(false);
  }

  const Situation& situation_;
  const State& state_;
  v1::MachineRecord machine_;
  Delta delta_;
};

// A loss that was confirmed already holds up only the machine that comes late with it. But if that is the first to tell
// of a cluster, the confirmation was given in ignorance, and would now turn Slurm off.
Delta begin_recovery(const State& state, const v1::Stamp& lost, const v1::Held& held, Time now) {
  const bool reveals_cluster = !held.cluster_name().empty() && !state.layout.enabled && !state.cluster.end_jobs();
  if (state.cluster.has_recovery() || (lost.epoch() < state.cluster.recovered_epoch() && !reveals_cluster)) return {};
  Delta delta{.cluster = state.cluster};
  *delta.cluster->mutable_recovery()->mutable_since() = to_timestamp(now);
  *delta.cluster->mutable_recovery()->mutable_newest() = lost;
  // Their uses since the backup are forgotten too.
  for (const auto& [hash, token] : state.tokens) delta.tokens[hash] = std::nullopt;
  const Occasion occasion{.by = "controller", .now = now};
  delta.history.push_back(occasion.event("lost_writes", "The store has lost writes. No machine is told anything."));
  return delta;
}

// Its certificate is from this CA, so it was let in; if the name is another's in the store, then as its replacement.
Result<v1::MachineRecord> readmit(const Situation& situation, const std::string& id, const std::string& name,
                                  Delta& delta) {
  if (!slurm::check_node_name(name)) return fail("malformed", "{} cannot be a machine's name", quote(name));
  v1::MachineRecord machine;
  if (const auto* holder = situation.state.machine(name)) {
    const Presence& presence = situation.presence(name);
    if (presence.connected || presence.has_reported || holder->has_witness()) {
      return fail("name_in_use",
                  "the store does not know this machine, and another has been heard from as {0}. If this is the right "
                  "one, join with `sublet join-token create --replace {0}`",
                  name);
    }
    machine = *holder;
    machine.clear_key_fingerprint();
    delta.removed[name] = holder->id();
  }
  machine.set_id(id);
  machine.set_name(name);
  machine.clear_witness();
  machine.mutable_witness()->add_adopted(delta.removed.empty() ? "the machine" : "the machine, in place of another");
  return machine;
}

v1::Held held_by_report(const Situation& situation, const v1::MachineRecord& machine) {
  const auto& handover = situation.presence(machine.name()).said().handover();
  v1::Held held;
  held.set_node(handover.phase() != v1::PHASE_NONE);
  if (held.node()) held.set_cluster_name(situation.state.layout.cluster_name);
  if (held.node() && situation.state.head()) held.set_head_hostname(situation.state.head()->hostname());
  if (held.node() && situation.state.head()) held.set_head_address(situation.state.head()->address());
  if (handover.phase() != v1::PHASE_VACATING && handover.phase() != v1::PHASE_LENT) return held;
  v1::Loan& loan = *held.mutable_loan();
  loan.set_id(fmt::format("adopted-{}", machine.witness().stamp().revision()));
  loan.set_by("someone unknown");
  *loan.mutable_since() = handover.since();
  if (const v1::Loan* kept = situation.state.loan(machine.name())) loan = *kept;
  return held;
}

}  // namespace

Result<Delta> adopt(const Situation& situation, const std::string& machine_id, const v1::Hello& hello, Time now) {
  const State& state = situation.state;
  const v1::Stamp& stamp = hello.stamp();
  const auto name = state.name_by_id.find(machine_id);
  const auto* known = name == state.name_by_id.end() ? nullptr : state.machine(name->second);
  if (known && (state.has_issued(stamp) || same(known->witness().stamp(), stamp))) return Delta();
  if (stamp.epoch() > state.stamp.epoch() + kMaxLostTerms) return fail("malformed", "no controller had such an epoch");
  const v1::Held held = TRY(check_held(hello.held()));

  Delta delta = begin_recovery(state, stamp, held, now);
  if (!known && !hello.has_held()) return delta;
  v1::MachineRecord machine = known ? *known : TRY(readmit(situation, machine_id, held.name(), delta));
  if (known) machine.clear_witness();
  *machine.mutable_witness()->mutable_stamp() = stamp;
  Adopter adopter(situation, std::move(machine), std::move(delta));
  return hello.has_held() ? std::move(adopter).take(held, now) : std::move(adopter).finish(now);
}

Delta adopt_reported(const Situation& situation, const v1::MachineRecord& machine) {
  const Presence& presence = situation.presence(machine.name());
  if (!awaits_confirmation(machine) || presence.held || !presence.said().has_handover()) return {};
  const Time now = from_timestamp(presence.said().sent_at());
  return Adopter(situation, machine, {}).take(held_by_report(situation, machine), now);
}

}  // namespace sublet::controller
