# The faults of a chaos run. Each ends by itself, or is mended by systemd or Sublet; the next does not wait for that.
# shellcheck disable=SC2154 # chaos.bats sets $controllers and $nodes

fault_kinds=(
  kill_leader kill_node_agent kill_head_agent kill_slurmctld cut_off_controllers freeze_leader kill_all_agents
  restart_postgres
)
declare -gA faults_injected=()

# inject_faults SEED COUNT: in rounds that each have every kind once, in an order that the seed decides.
inject_faults() {
  local done=0 pick round=()
  RANDOM=$1
  put head /usr/local/bin/kill-slurmctld 755 <"$BATS_TEST_DIRNAME/chaos/kill-slurmctld"
  while ((done++ < $2)); do
    ((${#round[@]})) || round=("${fault_kinds[@]}")
    pick=$((RANDOM % ${#round[@]}))
    sleep "$((RANDOM % 4)).$((RANDOM % 10))"
    echo "$(date +%T) ${round[pick]}"
    "${round[pick]}"
    faults_injected[${round[pick]}]=$((${faults_injected[${round[pick]}]:-0} + 1))
    round=("${round[@]:0:pick}" "${round[@]:pick+1}")
  done
}

fault_tally() {
  local kind tally=
  for kind in "${fault_kinds[@]}"; do tally+=", ${kind//_/ } ${faults_injected[$kind]:-0}"; done
  echo "${tally#, }"
}

# A fault counts only if it hits, so each waits for its victim to be there.
leader() { sublet status --json | jq -er .leader; }
signal_unit() { eventually signal_running_unit "$@" 2>/dev/null; }
signal_running_unit() { is_active "$1" "$2" && on "$1" systemctl kill --kill-who main --signal "$3" "$2"; }

kill_leader() { signal_unit "$(eventually leader)" sublet-controller KILL; }
kill_node_agent() { signal_unit "${nodes[RANDOM % ${#nodes[@]}]}" sublet-agent KILL; }
kill_head_agent() { signal_unit head sublet-agent KILL; }
kill_slurmctld() { eventually on head kill-slurmctld; }
# shellcheck disable=SC2016 # for the head's shell
restart_postgres() { on head sh -c 'pg_ctlcluster --mode immediate $(pg_lsclusters --no-header | cut -d" " -f1,2) restart'; }

kill_all_agents() {
  local machine
  for machine in head "${nodes[@]}"; do signal_unit "$machine" sublet-agent KILL; done
}

# For less or more than the lease lasts.
freeze_leader() {
  local frozen
  frozen=$(eventually leader)
  signal_unit "$frozen" sublet-controller STOP
  sleep $((2 + RANDOM % 8))
  signal_unit "$frozen" sublet-controller CONT
}

# The leader alone, or every controller. Packets vanish, and no link is told.
cut_off_controllers() {
  local cut=("${controllers[@]}") machine
  ((RANDOM % 2)) || cut=("$(eventually leader)")
  for machine in "${cut[@]}"; do on "$machine" ip link set eth0 down; done
  sleep $((2 + RANDOM % 8))
  for machine in "${cut[@]}"; do on "$machine" ip link set eth0 up; done
}
