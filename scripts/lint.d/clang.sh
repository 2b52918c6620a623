# What the checks that parse C++ share, and the coroutine query, which works on scripts/lint's $cpp_files.
# shellcheck shell=bash disable=SC2154

lint_dir=$build_dir-lint
# The compile commands are g++'s.
clang_options=(--extra-arg=-Wno-unknown-warning-option)

# clang cannot read g++'s precompiled headers, so linting has a build folder of its own.
prepare_compile_commands() {
  need_packages clang-tidy-22 clang-tools-22 jq
  build_in "$lint_dir" '-DCMAKE_BUILD_TYPE=None -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON' sublet_proto_sources >&2
}

# Prints "FILE:LINE: TRAP" for each finding. Arguments are clang-query's.
find_coroutine_traps() {
  local output
  if ! output=$(clang-query-22 -f scripts/lint.d/coroutines.query "$@" 2>&1) || [[ $output == *' error: '* ]]; then
    die "clang-query could not read $1: $output"
  fi
  sed -nE 's/^(.*:[0-9]+):[0-9]+: note: "(.*)" binds here$/\1: \2/p' <<<"$output" | sort -u
}

# A query that has stopped matching would pass everything, so it is first tried on known traps.
prove_coroutine_query() {
  local sample=scripts/lint.d/coroutines.sample found marked
  found=$(find_coroutine_traps "$sample" -- -x c++ -std=c++23 | cut -d: -f2 | sort -nu)
  marked=$(grep -n '// trap$' "$sample" | cut -d: -f1)
  [[ $found == "$marked" ]] || die "the coroutine query finds lines ${found//$'\n'/ } of $sample, not ${marked//$'\n'/ }"
}

check_coroutines() {
  local file files traps
  mapfile -t files < <(grep -lw co_await "${cpp_files[@]}" /dev/null)
  need_packages clang-tools-22
  prove_coroutine_query
  ((${#files[@]})) || return 0
  prepare_compile_commands
  traps=$(for file in "${files[@]}"; do find_coroutine_traps "$file" -p "$lint_dir" "${clang_options[@]}"; done)
  [[ $traps ]] || return 0
  echo "$traps"
  die "g++ 12 runs a destructor twice in these; write one co_await per statement, with named arguments"
}
