# SUBLET_SANITIZER: asan (with UBSan), tsan, or fuzz (asan, with libFuzzer's coverage; for clang).
set(SUBLET_TEST_SECONDS 120)
if(NOT SUBLET_SANITIZER)
  return()
endif()

if(SUBLET_SANITIZER STREQUAL "tsan")
  set(sanitize -fsanitize=thread)
  set(faults race)
  # Protobuf's map fields grow when they see this macro, and no longer fit Debian's library. libstdc++ must still know.
  add_compile_options(-U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1 -Wno-tsan)
  # The runtimes are static, since the lab's machines have none.
  add_link_options(-static-libtsan)
elseif(SUBLET_SANITIZER STREQUAL "asan")
  set(sanitize -fsanitize=address,undefined)
  set(faults use-after-free leak overflow)
  add_link_options(-static-libasan -static-libubsan)
elseif(SUBLET_SANITIZER STREQUAL "fuzz")
  set(sanitize -fsanitize=address,undefined,fuzzer-no-link)
else()
  message(FATAL_ERROR "SUBLET_SANITIZER is '${SUBLET_SANITIZER}'; it may be asan, tsan or fuzz")
endif()
add_compile_options(${sanitize} -fno-sanitize-recover=all -g1)
add_link_options(${sanitize})

set(SUBLET_TEST_SECONDS 1800)

# Every program carries its options, so that they hold under systemd and Slurm too.
add_library(sanitizer_options OBJECT test/sanitizers/options.cc)
link_libraries(sanitizer_options $<TARGET_OBJECTS:sanitizer_options>)

# A build that has stopped reporting would pass everything, so it is tried on known faults.
add_executable(sanitizer_faults test/sanitizers/faults.cc)
enable_testing()
foreach(fault IN LISTS faults)
  set(name "sanitizers: a planted ${fault} is reported, and fails its program")
  add_test(NAME ${name} COMMAND sh -c [[! said=$("$0" "$1" 2>&1) && echo "$said" | grep 'SUMMARY: .*Sanitizer']]
                                $<TARGET_FILE:sanitizer_faults> ${fault})
  set_tests_properties(${name} PROPERTIES LABELS sanitizers)
endforeach()

# For the packages, which only the lab installs.
set(CMAKE_STRIP "")
install(FILES test/sanitizers/sandbox.conf DESTINATION lib/systemd/system/sublet-controller.service.d COMPONENT controller)
