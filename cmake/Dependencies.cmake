# Protobuf, yaml-cpp and fmt are linked statically, so that one build runs on several distributions.
# OpenSSL, SQLite, libpq and libmunge stay shared: their security updates are the distribution's.
find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(CLI11 REQUIRED)
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)
find_library(YAML_CPP_LIBRARY libyaml-cpp.a REQUIRED)
find_library(MUNGE_LIBRARY munge REQUIRED)

link_libraries(Threads::Threads)
