// The check that every report passes before anything else reads it.
#pragma once

#include <memory>

#include "controller/model/watch.h"
#include "sublet/v1/agent.pb.h"

namespace sublet::controller {

struct CheckedReport {
  v1::Report report;                   // Fit for files and terminals. Its watch has been taken out.
  std::shared_ptr<const Watch> watch;  // Null when it had none.
};

// Free text is cleaned; anything else that is wrong is the error "invalid_report", which names the field.
// What only the head may say is dropped from the reports of others.
Result<CheckedReport> check_report(v1::Report report, bool from_head);

// The same for what a Hello says that the agent holds. Its owner and the cluster's names are checked as settings,
// later.
Result<v1::Held> check_held(v1::Held held);

}  // namespace sublet::controller
