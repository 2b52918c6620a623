// A PostgreSQL URL, which may hold a password.
#pragma once

#include <string>

#include "common/base/result.h"

namespace sublet::controller {

// The URL with only the parts that say where it leads. One that libpq refuses, or in which libpq could take part of a
// password for something that its messages quote, is the error "invalid_store", and is not shown.
Result<std::string> name_of_postgres(const std::string& url);

}  // namespace sublet::controller
