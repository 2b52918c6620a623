#include "common/base/version.h"

namespace sublet {

std::string_view version() { return SUBLET_VERSION; }

}  // namespace sublet
