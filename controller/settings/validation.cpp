#include "controller/settings/validation.h"

#include <functional>
#include <set>

#include "common/base/time.h"
#include "common/net/endpoint.h"
#include "common/slurm/hostlist.h"
#include "common/slurm/names.h"
#include "common/sys/interfaces.h"
#include "controller/settings/settings.h"
#include "controller/settings/slurm_keys.h"
#include "controller/settings/units.h"

namespace sublet::controller {
namespace {

using List = google::protobuf::RepeatedPtrField<std::string>;
using Rule = std::function<Result<>(std::string_view)>;

constexpr int kMaxListItems = 256;
constexpr size_t kMaxNameBytes = 63;
constexpr size_t kMaxTextBytes = 4096;

std::unexpected<Error> unfit(std::string_view value, std::string_view cause) {
  return fail("invalid_settings", "{} {}", quote(value), cause);
}

Result<> check_nodes(std::string_view hostlist) {
  const Strings names = TRY(slurm::expand_hostlist(hostlist));
  if (names.empty()) return unfit(hostlist, "names no machine; write a hostlist like gpu[01-16]");
  for (const std::string& name : names) TRY(slurm::check_node_name(name));
  return {};
}

Result<> check_cidr(std::string_view cidr) {
  TRY(sys::parse_cidr(cidr));
  return {};
}

// The refusal of a password does not repeat it.
Result<> check_url(std::string_view url) {
  if (url.contains('@') && !net::parse_url(url)) {
    return fail("invalid_settings",
                "the URL holds a login, and settings are shown to all who may read them; remove it");
  }
  if (url.size() > kMaxTextBytes || !is_made_of(url, "-._~:/?#[]@!$&'()*+,;=%")) {
    return unfit(url, "is not a URL; write one like http://host:8000/path, with odd characters percent-encoded");
  }
  TRY(net::parse_url(url));
  return {};
}

Result<> check_proxy(std::string_view url) {
  TRY(check_url(url));
  if (TRY(net::parse_url(url)).target != "/" || !is_made_of(url, "-._:/[]")) {
    return unfit(url, "holds more than a host and a port; write it like http://proxy.site:3128");
  }
  return {};
}

Result<> check_no_proxy(std::string_view hosts) {
  if (hosts.size() <= kMaxTextBytes && is_made_of(hosts, "-._:/[]*,")) return {};
  return unfit(hosts, "is not a list of hosts; write it like .site,10.0.0.0/8, without spaces");
}

Result<> check_controller(std::string_view address) {
  if (TRY(net::parse_endpoints(address, net::kAgentPort)).size() == 1 && net::parse_endpoint(address, net::kAgentPort))
    return {};
  return unfit(address, "is not one address; write a list like [ctl1, \"ctl2:7710\"]");
}

Result<> check_owner_name(std::string_view name) {
  if (name.size() <= kMaxNameBytes && is_made_of(name, "-_") && name[0] != '-') return {};
  return unfit(name, "cannot name an owner; use up to 63 letters, digits, \"-\" and \"_\"");
}

Result<> check_hook(std::string_view name) {
  if (name.size() <= kMaxNameBytes && is_made_of(name, "-_.") && name[0] != '-' && name[0] != '.') return {};
  return unfit(name, "is not a plain file name; put the program in /etc/sublet/hooks on each node, and name it alone");
}

Result<> check_process_name(std::string_view name) {
  if (!name.empty() && one_line(name, kMaxNameBytes) == name && !name.starts_with('/')) return {};
  return unfit(name, "is not a process name; write it as `ps -e` shows it, like nv-hostengine");
}

Result<> check_timeout(std::string_view text) {
  const Duration timeout = TRY(parse_duration(text));
  if (timeout >= 1s && timeout <= 24h) return {};
  return unfit(text, "is out of range; choose from 1s to 24h");
}

// What a line sets, where Slurm would heed only one of two lines that set it. Otherwise empty.
std::string subject_of(std::string_view extra_line) {
  const ConfLine line = split_conf_line(extra_line);
  if (line.key == "PartitionName") return "the partition " + words(line.value).front();
  const bool repeats = is_merged_key(line.key) || line.key == "PrologSlurmctld" || line.key == "EpilogSlurmctld";
  return repeats ? "" : line.key;
}

class Validator {
 public:
  explicit Validator(const SourceLines& lines) : lines_(lines) {}

  Result<> check_slurm(const v1::SlurmSettings& settings, const std::string& own_partition) const {
    TRY(check("slurm.cluster_name", settings.cluster_name(), slurm::check_cluster_name));
    TRY(check("slurm.partition", settings.partition(), slurm::check_partition_name));
    TRY(check("slurm.head", settings.head(), slurm::check_node_name));
    TRY(check("slurm.nodes", settings.nodes(), check_nodes));
    TRY(check("slurm.login_nodes", settings.login_nodes(), check_nodes));
    TRY(check_members(settings));
    return check_extra(settings.extra(), own_partition);
  }

  Result<> check_network(const v1::NetworkSettings& network) const {
    TRY(check("network.cidr", network.cidr(), check_cidr));
    TRY(check("network.proxy", network.proxy(), check_proxy));
    TRY(check("network.no_proxy", network.no_proxy(), check_no_proxy));
    return check_each("network.controllers", network.controllers(), check_controller);
  }

  Result<> check_health(const v1::HealthSettings& health) const {
    TRY(check("health.hook", health.hook(), check_hook));
    TRY(check("health.interval", health.interval(), check_timeout));
    return check("health.timeout", health.timeout(), check_timeout);
  }

  Result<> check_owners(const v1::Settings& settings) const {
    std::map<std::string, std::string> owner_of;
    for (const auto& [name, owner] : std::map(settings.owners().begin(), settings.owners().end())) {
      const std::string key = dotted("owners", name);
      if (const auto named = check_owner_name(name); !named) return refuse(key, named.error().message);
      TRY(check_owner(key, owner));
      for (const std::string& node : TRY(slurm::expand_hostlist(owner.nodes()))) {
        const std::string& first = owner_of.emplace(node, name).first->second;
        if (first == name) continue;
        return refuse(key + ".nodes", fmt::format("{} is in owners.{} too; give each node one owner", node, first));
      }
      if (owner_of.size() > slurm::kMaxHostlistNames) {
        return refuse(key + ".nodes", "the owners have over 65536 nodes in all; name fewer");
      }
    }
    return {};
  }

 private:
  std::unexpected<Error> refuse(const std::string& key, std::string_view cause, const std::string& item = {}) const {
    const auto line = lines_.find({key, item});
    return refuse_setting(line == lines_.end() ? 0 : line->second, key, cause);
  }

  // An empty value is the default, and needs no check.
  Result<> check(const std::string& key, const std::string& value, const Rule& rule) const {
    const Result<> verdict = value.empty() ? Result<>() : rule(value);
    if (!verdict) return refuse(key, verdict.error().message);
    return {};
  }

  Result<> check_each(const std::string& key, const List& items, const Rule& rule) const {
    if (items.size() > kMaxListItems) return refuse(key, fmt::format("too many items; give up to {}", kMaxListItems));
    for (const std::string& item : items) {
      if (const Result<> verdict = rule(item); !verdict) return refuse(key, verdict.error().message, item);
    }
    return {};
  }

  Result<> check_members(const v1::SlurmSettings& settings) const {
    if (settings.all_nodes() && !settings.nodes().empty()) {
      return refuse("slurm.all_nodes",
                    "slurm.nodes is set too; keep one, or switch with `sublet setup` and --nodes or --all-nodes");
    }
    if (settings.enabled() && settings.head().empty()) {
      return refuse("slurm.enabled", "Slurm needs a head; set slurm.head, or use `sublet setup`");
    }
    if (settings.enabled() && settings.nodes().empty() && !settings.all_nodes()) {
      return refuse("slurm.enabled", "Slurm needs nodes; set slurm.nodes or slurm.all_nodes, or use `sublet setup`");
    }
    return {};
  }

  Result<> check_extra(const List& extra, const std::string& own_partition) const {
    std::set<std::string> subjects;
    return check_each("slurm.extra", extra, [&](std::string_view line) -> Result<> {
      TRY(check_extra_line(line, own_partition));
      const std::string subject = subject_of(line);
      if (subject.empty() || subjects.insert(subject).second) return {};
      return unfit(line, fmt::format("sets {} a second time; keep one line", subject));
    });
  }

  Result<> check_owner(const std::string& key, const v1::OwnerSettings& owner) const {
    if (owner.nodes().empty())
      return refuse(
          key,
          fmt::format("the owner has no nodes; a whole owner needs them, and a new one starts with {}.nodes", key));
    TRY(check(key + ".nodes", owner.nodes(), check_nodes));
    TRY(check_each(key + ".units", owner.units(), check_owner_unit));
    TRY(check(key + ".vacate", owner.vacate(), check_hook));
    TRY(check(key + ".restore", owner.restore(), check_hook));
    TRY(check(key + ".ready_url", owner.ready_url(), check_url));
    TRY(check_each(key + ".gpu_ignore", owner.gpu_ignore(), check_process_name));
    return check(key + ".timeout", owner.timeout(), check_timeout);
  }

  const SourceLines& lines_;
};

}  // namespace

Result<> validate_settings(const v1::Settings& settings, const SourceLines& lines) {
  const Validator validator(lines);
  TRY(validator.check_slurm(settings.slurm(), partition(settings)));
  TRY(validator.check_network(settings.network()));
  TRY(validator.check_owners(settings));
  TRY(validator.check_health(settings.health()));
  // What is shown must be fit to apply again.
  if (to_yaml(settings).size() > kMaxSettingsBytes) {
    return refuse_setting(0, "", "the settings would be over 1 MiB; shorten their lists");
  }
  return {};
}

Result<> validate_settings(const v1::Settings& settings) { return validate_settings(settings, {}); }

}  // namespace sublet::controller
