#include "controller/settings/slurm_keys.h"

#include <algorithm>
#include <array>
#include <optional>

#include "common/slurm/hostlist.h"
#include "common/slurm/names.h"
#include "controller/settings/slurm_vocabulary.h"

namespace sublet::controller {
namespace {

constexpr size_t kMaxLineBytes = 4096;

struct Owned {
  std::string_view keys;
  std::string_view advice;
};

constexpr std::array<Owned, 8> kOwnedKeys{{
    {"ClusterName", "use slurm.cluster_name"},
    {"SlurmctldHost SlurmctldAddr ControlMachine ControlAddr BackupController BackupAddr", "use slurm.head"},
    {"NodeName NodeSet FrontendName", "use slurm.nodes"},
    {"DownNodes", "drain the node with scontrol instead"},
    {"Prolog Epilog PrEpPlugins",
     "they are the gate that keeps jobs from an owner's node, so use TaskProlog or TaskEpilog"},
    {"AuthType AuthInfo AuthAltTypes AuthAltParameters CredType CryptoType",
     "it keeps munge itself, so remove the line"},
    {"AccountingStorageType AccountingStorageHost AccountingStorageBackupHost AccountingStoragePort "
     "AccountingStoragePass AccountingStorageUser AccountingStorageLoc",
     "it keeps slurmdbd itself, so remove the line"},
    {"SlurmctldPort SlurmdPort SlurmUser SlurmdUser StateSaveLocation SlurmdSpoolDir SlurmctldPidFile SlurmdPidFile "
     "SlurmctldLogFile SlurmdLogFile ProctrackType TaskPlugin SelectType GresTypes ReturnToService",
     "remove the line"},
}};

struct BarredWords {
  std::string_view key;
  std::string_view words;
  std::string_view cause;
};

constexpr std::array<BarredWords, 2> kBarredWords{{
    {"SlurmdParameters", "l3cache_as_socket numa_node_as_socket allow_ecores config_overrides",
     "makes slurmd see other hardware than Sublet measured"},
    {"PrologFlags", "nohold runinjob", "changes when the gate is asked about a job"},
}};

std::unexpected<Error> unfit(std::string_view line, std::string_view cause) {
  return fail("invalid_settings", "{} {}", quote(line), cause);
}

std::optional<std::string> spelling_in(const Strings& known, std::string_view key) {
  const auto found = std::ranges::find(known, lower(key), lower);
  return found == known.end() ? std::nullopt : std::optional(*found);
}

Result<> check_known(std::string_view line, const std::string& key, const Strings& known, std::string_view place) {
  if (spelling_in(known, key)) return {};
  const auto near = nearest(key, known);
  return unfit(line, fmt::format("would stop slurmctld, since {} has no key {}; {}", place, quote(key),
                                 near ? "did you mean " + *near + "?"
                                      : "see `man slurm.conf`, and inside [] quote a line that holds a comma"));
}

// Takes one `Key=value` off the front, as Slurm does: the value is in double quotes, or else ends at a space.
std::optional<ConfLine> take_pair(std::string_view& rest) {
  const size_t equals = rest.find('=');
  const std::string_view key = trim(rest.substr(0, equals));
  if (equals == std::string_view::npos || !is_made_of(key, "_")) return std::nullopt;
  const std::string_view after = trim(rest.substr(equals + 1));
  const std::string_view value = after.substr(0, after.starts_with('"') ? after.find('"', 1) + 1 : after.find(' '));
  const std::string_view tail = after.substr(value.size());
  if (value.empty() || (!tail.empty() && !tail.starts_with(' '))) return std::nullopt;
  rest = trim(tail);
  return ConfLine{std::string(key), std::string(value)};
}

Result<> check_characters(std::string_view line) {
  if (one_line(line, kMaxLineBytes) != line || line.find_first_of("\\#") != std::string_view::npos) {
    return unfit(line, "is not one plain line; use up to 4096 bytes, with no control character, \"\\\" or \"#\"");
  }
  if (lower(line).starts_with("include ")) {
    return unfit(line, "names a file that Sublet cannot check or send; list its lines here");
  }
  return {};
}

Result<> check_not_owned(std::string_view line, const ConfLine& pair) {
  for (const Owned& owned : kOwnedKeys) {
    if (!includes(words(owned.keys), pair.key)) continue;
    return unfit(line, fmt::format("sets {}, which is Sublet's; {}", pair.key, owned.advice));
  }
  for (const BarredWords& barred : kBarredWords) {
    for (const std::string& word : words(barred.words)) {
      if (pair.key != barred.key || !lower(pair.value).contains(word)) continue;
      return unfit(line, fmt::format("holds {}, which {}; remove that word", word, barred.cause));
    }
  }
  return {};
}

Result<Strings> nodes_in(const ConfLine& pair) {
  std::string hostlist = pair.value;
  std::erase(hostlist, '"');
  return slurm::expand_hostlist(hostlist);
}

// Slurm reads a word that is not a partition's as a key of the whole file, so each is checked.
Result<> check_partition(std::string_view line, const std::string& name, std::string_view rest, std::string_view own) {
  if (lower(name) == lower(own)) {
    return unfit(line, "defines Sublet's own partition again; set its limits with PartitionName=DEFAULT");
  }
  if (lower(name) != "default") TRY(slurm::check_partition_name(name));
  while (!rest.empty()) {
    const auto pair = take_pair(rest);
    if (!pair) return unfit(line, fmt::format("cannot be read from {}; write each word as Key=value", quote(rest)));
    TRY(check_known(line, pair->key, partition_keys(), "a partition"));
    if (lower(pair->key) == "nodes") TRY(nodes_in(*pair));
  }
  return {};
}

}  // namespace

ConfLine split_conf_line(std::string_view line) {
  const Strings parts = split(line, '=', 2);
  const std::string key(trim(parts.front()));
  return {spelling_in(slurm_conf_keys(), key).value_or(key), std::string(parts.size() == 2 ? trim(parts.back()) : "")};
}

bool is_merged_key(std::string_view key) {
  return includes(words("schedulerparameters slurmctldparameters prologflags accountingstoragetres"), lower(key));
}

std::string with_known_nodes(std::string_view value, const std::function<bool(const std::string&)>& is_known) {
  const std::string line = fmt::format("PartitionName={}", value);
  std::string_view rest = line;
  Strings pairs;
  while (auto pair = take_pair(rest)) {
    if (lower(pair->key) == "nodes") {
      Strings nodes = nodes_in(*pair).value_or(Strings());
      std::erase_if(nodes, [&](const std::string& node) { return lower(node) != "all" && !is_known(node); });
      pair->value = nodes.empty() ? "\"\"" : slurm::compress_hostlist(nodes);
    }
    pairs.push_back(pairs.empty() ? pair->value : pair->key + "=" + pair->value);
  }
  return join(pairs, " ");
}

Result<> check_extra_line(std::string_view line, std::string_view partition) {
  line = line.substr(0, line.find_last_not_of(' ') + 1);
  TRY(check_characters(line));
  std::string_view rest = line;
  const auto first = take_pair(rest);
  if (!first) return unfit(line, "is not Key=value; inside [], put quotes round a line that holds a comma");
  const ConfLine whole = split_conf_line(line);
  TRY(check_known(line, whole.key, slurm_conf_keys(), "slurm.conf"));
  TRY(check_not_owned(line, whole));
  if (whole.key == "PartitionName") return check_partition(line, first->value, rest, partition);
  if (!rest.empty()) return unfit(line, "goes on after its value; give each key a line, and quote a value with spaces");
  if (is_merged_key(whole.key) && (whole.value.contains('"') || includes(split(whole.value, ','), ""))) {
    return unfit(line, "is joined with Sublet's own value; write plain words between commas");
  }
  return {};
}

}  // namespace sublet::controller
