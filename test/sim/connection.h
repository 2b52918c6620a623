// One controller's connection to the store, on which writes fail, go unconfirmed, or are the process's last act.
#pragma once

#include "controller/store/database.h"
#include "test/sim/run.h"

namespace sublet::sim {

struct ConnectionEnds {
  std::function<controller::Database*()> database;  // Null while it cannot be reached.
  Task crash;                                       // The process dies on the spot.
  Task doubt;  // A commit went unconfirmed, or was refused as superseded. The daemon then ends its term.
};

std::unique_ptr<controller::Database> faulty_connection(Run& run, ConnectionEnds ends);

}  // namespace sublet::sim
