// A machine's parts in the cluster.
#pragma once

namespace sublet::agent {

// A part lasts while it is assigned, and then until its own lane has wound it up.
struct Roles {
  bool head = false;
  bool node = false;
  bool login = false;

  bool any() const { return head || node || login; }
};

}  // namespace sublet::agent
