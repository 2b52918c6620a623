cmake_minimum_required(VERSION 3.25)
project(sublet VERSION 0.1.0 LANGUAGES CXX)

option(SUBLET_WERROR "Treat compiler warnings as errors" OFF)
option(SUBLET_TESTS "Build the unit tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folders.cmake)

add_custom_target(programs)
if(SUBLET_TESTS)
  enable_testing()
  add_subdirectory(test/support)
endif()
add_subdirectory(proto)
sublet_add_folders(common controller agent)

if(TARGET sublet AND TARGET sublet-agent AND TARGET sublet-controller AND TARGET sublet-gate)
  add_subdirectory(packaging)
endif()
