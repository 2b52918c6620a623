// Tells a term when its writes show that its state can no longer be trusted.
#pragma once

#include <functional>
#include <memory>

#include "controller/store/database.h"

namespace sublet::controller {

// `doubt` is called, before the write returns, when a commit goes unconfirmed, or when the store rolls back a
// transaction in which no statement failed. That is how it refuses a writer that has been superseded.
std::unique_ptr<Database> watch_writes(std::unique_ptr<Database> database,
                                       std::function<void(std::string cause)> doubt);

}  // namespace sublet::controller
