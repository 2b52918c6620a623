# The tiers of scripts/test that run .bats files in labs: one run for each suite, side by side.
# Uses its $filter, $chosen_suites, $scratch and tally.
# shellcheck shell=bash disable=SC2154

declare -A bats_jobs=() # by suite
lab_prefix=${SUBLET_LAB:-test-$$}

# Prints bats' arguments for the tier and the filter, one a line.
bats_selection() {
  local file files folders='cluster|lab'
  [[ $1 != cgroup2 ]] || folders+='|lab/guest'
  mapfile -t files < <(project_files | grep -E "^test/($folders)/[^/]+\.bats$")
  for file in "${files[@]}"; do
    if [[ $file == */"$filter".bats ]]; then echo "$file" && return; fi
  done
  printf '%s\n' --filter "${filter:-.}" "${files[@]}"
}

run_bats_tier() {
  local selection count suite
  mapfile -t selection < <(bats_selection "$1")
  if ((EUID != 0)); then
    skip_bats_tier "$1" "${selection[@]}"
    return
  fi
  need_packages bats jq
  count=$(bats --count "${selection[@]}")
  ((count > 0)) || return 0
  freeze_packages
  for suite in "${chosen_suites[@]}"; do start_bats_run "$1" "$suite" "${selection[@]}"; done
  for suite in "${chosen_suites[@]}"; do await_bats_run "$suite" "$count"; done
  grep -h '^\[[a-z]*\] not ok ' "$scratch"/*.tap | sed '1i Failed:' || true
}

skip_bats_tier() {
  local count
  if command -v bats >/dev/null; then
    count=$(bats --count "${@:2}")
  else
    count=$(printf '%s\n' "${@:2}" | grep '\.bats$' | xargs cat | grep -c '^@test ')
  fi
  say "Skipping $count $1 tests on each of: ${chosen_suites[*]}. They need root: run this with sudo."
  tally 0 0 0 $((count * ${#chosen_suites[@]}))
}

# Every lab of this run gets the same packages, whatever happens to the checkout meanwhile.
freeze_packages() {
  [[ -z ${SUBLET_PACKAGES:-} ]] || return 0
  scripts/package >/dev/null
  cp -r dist "$scratch/packages"
  export SUBLET_PACKAGES=$scratch/packages
}

# start_bats_run TIER SUITE ARGUMENT...: in a process group of its own, so that all of it can be stopped.
start_bats_run() {
  local runner=bats
  [[ $1 != cgroup2 ]] || runner=test/lab/guest/bats
  set -m
  (
    SUBLET_SUITE=$2 SUBLET_LAB=$lab_prefix-$2 "$runner" --tap --timing --print-output-on-failure "${@:3}" 2>&1 |
      sed -u "s/^/[$2] /" | tee "$scratch/$2.tap"
  ) </dev/null &
  set +m
  bats_jobs[$2]=$!
}

# await_bats_run SUITE COUNT: a test that never reported, as after a failed setup_file, has failed.
await_bats_run() {
  local status=0 ok skips
  wait "${bats_jobs[$1]}" || status=$?
  ok=$(grep -c "^\[$1\] ok " "$scratch/$1.tap" || true)
  skips=$(grep -c "^\[$1\] ok .* # skip" "$scratch/$1.tap" || true)
  tally "$status" $((ok - skips)) $(($2 - ok)) "$skips"
}

group_is_gone() { ! pgrep --pgroup "$1" --runstates D,R,S,T >/dev/null; }

stop_bats_runs() {
  local suite
  for suite in "${!bats_jobs[@]}"; do kill -TERM -- "-${bats_jobs[$suite]}" 2>/dev/null || true; done
  for suite in "${!bats_jobs[@]}"; do
    within 20 group_is_gone "${bats_jobs[$suite]}" || kill -KILL -- "-${bats_jobs[$suite]}" || true
    SUBLET_LAB=$lab_prefix-$suite scripts/lab down || true
  done
}
