// All that the agent's threads share, as one value, and what each lane takes from it.
#pragma once

#include <memory>
#include <string>

#include "agent/handover/situation.h"
#include "agent/model/roles.h"

namespace sublet::agent {

enum class Check { probe, health_hook, strays };

// The latest result of one check.
struct Finding {
  v1::Stamp stamp;  // Of the assignment that was held when it began.
  std::vector<v1::Hold> holds;
};

struct View {
  std::string node_name;
  std::shared_ptr<const v1::Assignment> assignment;
  v1::LocalOrders orders;
  v1::Advice advice;
  bool connected = false;
  bool dismissed = false;    // The controller has removed this machine, and its name may be another's.
  std::string link_address;  // This machine's end of a link to the controller.

  v1::Report report;
  Roles installed;  // Those whose packages and munge the host lane has put in place.
  bool head_active = false;

  std::map<Check, Finding> findings;
  bool probed = false;
  bool probed_in_maintenance = false;  // The driver may have changed since, so a release waits for another probe.
  v1::HealthSection health_checked;    // What the health hook's finding answers.
  bool strays_unknown = false;
};

// The assignment that the lanes follow: the one held, or one with no part while the machine is leaving or dismissed.
std::shared_ptr<const v1::Assignment> assignment_of(const View& view);
// With no hook on a machine that is no node, or is to be in maintenance, where a hook could load or hold the driver.
v1::HealthSection health_check_of(const View& view);
Roles roles_of(const View& view);
Wanted wanted_of(const View& view);

// All of the report but its progress. `orders` are those that the pass which reached `state` followed.
void describe_handover(const v1::HandoverState& state, const v1::LocalOrders& orders, v1::HandoverReport& report);

// Whether the head's watch shows this node as its phase wants it. The node then has no need to ask slurmctld.
bool head_sees_it_right(const View& view);

// The address for slurm.conf: one in `cidr` if that is set, else the one that reaches the controller, else the first.
Result<std::string> choose_address(const std::string& cidr, const std::string& link_address, const Strings& local);

}  // namespace sublet::agent
