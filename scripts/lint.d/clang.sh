# The checks that parse C++: clang-tidy and the coroutine query. Both work on scripts/lint's $cpp_files.
# shellcheck shell=bash disable=SC2154

lint_dir=$build_dir-lint
tidy_cache=${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/sublet/clang-tidy
# The compile commands are g++'s.
clang_options=(--extra-arg=-Wno-unknown-warning-option)

# clang cannot read g++'s precompiled headers, so linting has a build folder of its own.
prepare_compile_commands() {
  need_packages clang-tidy-19 clang-tools-19 jq
  build_in "$lint_dir" '-DCMAKE_BUILD_TYPE=None -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON' sublet_proto_sources >&2
}

# Prints "FILE:LINE: TRAP" for each finding. Arguments are clang-query's.
find_coroutine_traps() {
  local output
  if ! output=$(clang-query-19 -f scripts/lint.d/coroutines.query "$@" 2>&1) || [[ $output == *' error: '* ]]; then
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
  need_packages clang-tools-19
  prove_coroutine_query
  ((${#files[@]})) || return 0
  prepare_compile_commands
  traps=$(for file in "${files[@]}"; do find_coroutine_traps "$file" -p "$lint_dir" "${clang_options[@]}"; done)
  [[ $traps ]] || return 0
  echo "$traps"
  die "g++ 12 runs a destructor twice in these; write one co_await per statement, with named arguments"
}

# Prints a line for each of the sources that a target compiles and clang can preprocess.
# Its tab-separated fields are the source, its command, and every file that it reads.
scan_sources() {
  # shellcheck disable=SC2016 # the variables are jq's
  jq 'map(select(.file | IN($ARGS.positional[])))' --args "${@/#/$project/}" \
    <"$lint_dir/compile_commands.json" >"$scratch/commands.json"
  clang-scan-deps-19 -compilation-database "$scratch/commands.json" -format experimental-full >"$scratch/reads.json" || true
  # shellcheck disable=SC2016
  jq -r --slurpfile commands "$scratch/commands.json" '
    INDEX($commands[0][]; .file) as $command | ."translation-units"[].commands[0] | values
    | [."input-file", $command[."input-file"].command] + (."file-deps" | unique) | @tsv' "$scratch/reads.json"
}

# tidy_key COMMAND FILES_READ: a hash of all that the verdict depends on, wherever the clone is.
tidy_key() {
  local inputs
  inputs=$(echo "$1" && printf %s "$2" | xargs -d '\t' sha256sum)
  inputs=${inputs//"$lint_dir"/BUILD}
  { echo "$tidy_setup" && sort <<<"${inputs//"$project"/PROJECT}"; } | sha256sum | cut -d' ' -f1
}

tidy_setup() {
  clang-tidy-19 --version | grep -v 'Host CPU'
  echo "${clang_options[*]}"
  project_files | grep -E '(^|/)\.clang-tidy$' | xargs sha256sum
}

# tidy_file SOURCE KEY
tidy_file() {
  local output
  if output=$(clang-tidy-19 --quiet -p "$lint_dir" "${clang_options[@]}" "$1" 2>&1); then
    touch "$tidy_cache/$2"
  else
    grep -v 'warnings\? generated' <<<"$output" || true
    touch "$scratch/failed"
  fi
}

check_tidy() {
  local sources source command reads key tidy_setup started=0
  mapfile -t sources < <(printf '%s\n' "${cpp_files[@]}" | grep '\.cpp$')
  ((${#sources[@]})) || return 0
  prepare_compile_commands
  tidy_setup=$(tidy_setup)
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  mkdir -p "$tidy_cache"
  find "$tidy_cache" -type f -mtime +30 -delete

  scan_sources "${sources[@]}" >"$scratch/sources"
  while IFS=$'\t' read -r source command reads; do
    key=$(tidy_key "$command" "$reads")
    if [[ -e $tidy_cache/$key ]]; then touch "$tidy_cache/$key" && continue; fi
    while (($(jobs -pr | wc -l) >= 2)); do wait -n || true; done
    tidy_file "$source" "$key" </dev/null &
    started=$((started + 1))
  done <"$scratch/sources"
  wait
  say "clang-tidy ran on $started of ${#sources[@]} sources."
  require_scanned "${sources[@]}"
  [[ ! -e $scratch/failed ]]
}

require_scanned() {
  local missed
  missed=$(comm -23 <(printf '%s\n' "${@/#/$project/}" | sort) <(cut -f1 "$scratch/sources" | sort))
  [[ -z $missed ]] || die "not linted, since no CMake target compiles them or an #include fails:"$'\n'"$missed"
}
