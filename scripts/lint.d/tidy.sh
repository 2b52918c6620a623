# clang-tidy, on the sources among scripts/lint's $cpp_files that have no clean result in the cache.
#
# Most of its time goes on parsing the same headers again, so sources that are compiled alike are linted as one
# translation unit. units.awk keeps apart those whose private names look alike, and the compiler finds any other clash.
# shellcheck shell=bash disable=SC2154

tidy_cache=${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/sublet/clang-tidy

# Writes $scratch/sources, with a line for each of the sources that a target compiles and clang can preprocess.
# Its tab-separated fields are the source, its compiler's options, and every file that it reads.
scan_sources() {
  # shellcheck disable=SC2016 # the variables are jq's
  jq 'map(select(.file | IN($ARGS.positional[]))) | unique_by(.file)' --args "${@/#/$project/}" \
    <"$lint_dir/compile_commands.json" >"$scratch/commands.json"
  clang-scan-deps-22 -compilation-database "$scratch/commands.json" -format experimental-full >"$scratch/reads.json" || true
  # shellcheck disable=SC2016
  jq -r --slurpfile commands "$scratch/commands.json" '
    INDEX($commands[0][]; .file) as $command | ."translation-units"[].commands[0] | values
    | [."input-file", ($command[."input-file"].command | sub(" -o .*"; ""))] + (."file-deps" | unique) | @tsv' \
    "$scratch/reads.json" | sort >"$scratch/sources"
}

require_scanned() {
  local missed
  missed=$(comm -23 <(printf '%s\n' "${@/#/$project/}" | sort) <(cut -f1 "$scratch/sources" | sort))
  [[ -z $missed ]] || die "not linted, since no CMake target compiles them or an #include fails:"$'\n'"$missed"
}

tidy_setup() {
  clang-tidy-22 --version | grep -v 'Host CPU'
  echo "${clang_options[*]}"
  project_files | grep -E '(^|/)\.clang-tidy$' | xargs sha256sum
}

# Prints "SOURCE<tab>OPTIONS<tab>HASH..." for each scanned source: the hashes of all that it reads.
hashed_sources() {
  cut -f3- "$scratch/sources" | tr '\t' '\n' | sort -u | xargs -rd '\n' sha256sum >"$scratch/hashes"
  awk -F '\t' -v OFS='\t' '
    NR == FNR { hash[substr($0, 67)] = substr($0, 1, 64); next }
    { for (i = 3; i <= NF; i++) $i = hash[$i]; print }' "$scratch/hashes" "$scratch/sources"
}

# Fills check_tidy's $key_of for the sources with no clean result, and its $alike with those of each kind.
# A key is a hash of all that the verdict depends on, wherever the clone is.
find_stale_sources() {
  local setup source options hashes key name
  setup=$(tidy_setup)
  while IFS=$'\t' read -r source options hashes; do
    name=${source#"$project"/} options=${options//"$lint_dir"/BUILD} options=${options//"$project"/PROJECT}
    key=$({ echo "$setup $name $options" && tr '\t' '\n' <<<"$hashes" | sort; } | sha256sum | cut -d' ' -f1)
    if [[ -e $tidy_cache/$key ]]; then touch "$tidy_cache/$key" && continue; fi
    key_of[$source]=$key
    alike[${name%%/*} $options]+=$source$'\n'
  done < <(hashed_sources)
}

# tidy_together SOURCE...: runs on the last, with the others included ahead of it.
tidy_together() {
  local source ahead
  ahead=$(mktemp -p "$scratch" unit-XXXXXX.h)
  for source in "${@:1:$#-1}"; do echo "#include \"$source\"  // NOLINT(bugprone-suspicious-include)"; done >"$ahead"
  clang-tidy-22 --quiet -p "$lint_dir" "${clang_options[@]}" --extra-arg={-ferror-limit=0,-include"$ahead"} "${!#}" 2>&1
}

# Prints the files in which clang-tidy's output places errors.
faulty_files() { sed -nE 's/^(.+):[0-9]+:[0-9]+: (fatal )?error: .*/\1/p' | sort -u; }

# tidy_unit SOURCE...: the compiler's errors are believed only of a source that stands alone.
tidy_unit() {
  local output
  if output=$(tidy_together "$@"); then
    mark_clean "$@"
  elif (($# > 1)) && [[ $output == *'[clang-diagnostic-error]'* ]]; then
    tidy_apart "$(grep -F '[clang-diagnostic-error]' <<<"$output" | faulty_files)" "$@"
  else
    grep -v 'warnings\? generated' <<<"$output" || true
    touch "$scratch/failed"
    mark_blameless "$(faulty_files <<<"$output")" "$@"
  fi
}

# tidy_apart FAULTY_FILES SOURCE...: those that clashed apart from the rest, or else in halves.
tidy_apart() {
  local faulty=$1 source fitting=() clashing=()
  shift
  for source; do
    if grep -qxF "$source" <<<"$faulty"; then clashing+=("$source"); else fitting+=("$source"); fi
  done
  ((${#fitting[@]} && ${#clashing[@]})) || fitting=("${@:1:$#/2}") clashing=("${@:$#/2+1}")
  tidy_unit "${fitting[@]}"
  tidy_unit "${clashing[@]}"
}

mark_clean() {
  local source
  for source; do touch "$tidy_cache/${key_of[$source]}"; done
}

# mark_blameless FAULTY_FILES SOURCE...: those that read none of the files are clean. With no file named, none is.
mark_blameless() {
  local source
  [[ $1 ]] || return 0
  for source in "${@:2}"; do
    awk -F '\t' -v source="$source" '$1 == source' "$scratch/sources" | grep -F "$1" >/dev/null || mark_clean "$source"
  done
}

# start_units SOURCE...: as many at once as there are processors.
start_units() {
  local unit
  while IFS=$'\t' read -ra unit; do
    while (($(jobs -pr | wc -l) >= $(nproc))); do wait -n || true; done
    tidy_unit "${unit[@]}" </dev/null &
  done < <(awk -f scripts/lint.d/units.awk "$@")
}

# Every stale source must have ended up with a clean result, so that a job which died passes nothing.
all_are_clean() {
  local key
  for key in "${key_of[@]}"; do [[ -e $tidy_cache/$key ]] || return 1; done
  [[ ! -e $scratch/failed ]]
}

check_tidy() {
  local sources kind group
  local -A key_of=() alike=()
  mapfile -t sources < <(printf '%s\n' "${cpp_files[@]}" | grep '\.cpp$')
  ((${#sources[@]})) || return 0
  prepare_compile_commands
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  mkdir -p "$tidy_cache"
  find "$tidy_cache" -type f -mtime +30 -delete

  scan_sources "${sources[@]}"
  find_stale_sources
  for kind in "${!alike[@]}"; do
    mapfile -t group < <(printf %s "${alike[$kind]}")
    start_units "${group[@]}"
  done
  wait
  say "clang-tidy ran on ${#key_of[@]} of ${#sources[@]} sources, in $(find "$scratch" -name 'unit-*' | wc -l) translation units."
  require_scanned "${sources[@]}"
  all_are_clean
}
