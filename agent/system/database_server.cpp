#include "agent/system/database_server.h"

#include "common/sys/files.h"
#include "common/sys/process.h"

namespace sublet::agent {
namespace {

bool has_mariadb() { return sys::program_exists("mariadbd") || sys::program_exists("/usr/libexec/mariadbd"); }
bool has_mysql() {
  return !has_mariadb() && (sys::program_exists("mysqld") || sys::program_exists("/usr/libexec/mysqld"));
}

}  // namespace

bool database_server_installed() { return has_mariadb() || has_mysql(); }

std::string database_unit() {
  if (!has_mysql()) return "mariadb.service";
  return sys::path_exists("/etc/debian_version") ? "mysql.service" : "mysqld.service";
}

std::string database_client() { return has_mysql() ? "mysql" : "mariadb"; }

}  // namespace sublet::agent
