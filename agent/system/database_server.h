// The head's database server: MariaDB, or a MySQL that was there already.
#pragma once

#include <string>

namespace sublet::agent {

bool database_server_installed();
std::string database_unit();
std::string database_client();

}  // namespace sublet::agent
