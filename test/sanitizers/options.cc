// The sanitizers call these as a program starts. The first report ends it.
extern "C" {

__attribute__((no_sanitize("address", "undefined"))) const char* __asan_default_options() {
  return "detect_leaks=1:detect_stack_use_after_return=1:check_initialization_order=1";
}

__attribute__((no_sanitize("address", "undefined"))) const char* __ubsan_default_options() {
  return "print_stacktrace=1:print_summary=1";
}

__attribute__((no_sanitize("thread"))) const char* __tsan_default_options() {
  return "halt_on_error=1:second_deadlock_stack=1";
}
}
