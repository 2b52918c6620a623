# The lab's cgroups. Every process of a lab is in them, so killing them ends the lab.
# shellcheck shell=bash disable=SC2154 # lab.sh sets the variables that its parts share
#
#   LAB/switch                      holds the network
#   LAB/NAME.machine/supervisor     boots the machine, and again when it reboots
#   LAB/NAME.machine/os             the root of the machine's own cgroup namespace
#
# Functions take paths below LAB. No cgroup outside LAB is ever written to.

# $unified is the v2 hierarchy. On a hybrid host, $legacy lists the v1 hierarchies that systemd and Slurm
# need. Memory is not among them, so that the machines stay within any limit that their caller has.
unified=/sys/fs/cgroup legacy=() lab_cgroup=sublet-lab-$lab_name lab_unit=
if [[ ! -e $unified/cgroup.controllers ]]; then
  unified=/sys/fs/cgroup/unified
  for hierarchy in /sys/fs/cgroup/{cpu,cpuacct,cpu\,cpuacct,cpuset,devices,freezer,pids,systemd}; do
    if [[ -e $hierarchy/tasks && ! -L $hierarchy ]]; then legacy+=("$hierarchy"); fi
  done
elif [[ -d /run/systemd/system ]]; then
  # The tree is systemd's, so the lab lives in a unit that has a part of it delegated.
  lab_unit=sublet-lab-$lab_name.service
  lab_cgroup=system.slice/$lab_unit
fi

require_cgroups() {
  [[ -w $unified/cgroup.procs ]] ||
    die "no writable cgroup v2 hierarchy at $unified; the lab needs a host or VM with unified or hybrid cgroups"
  printf '%s\n' 5.14 "$(uname -r)" | sort -CV || die "Linux $(uname -r) is too old; the lab needs 5.14 or newer"
}

# make_cgroup PATH: the parent must exist. An empty PATH is the lab's own cgroup.
make_cgroup() {
  local hierarchy group setting
  mkdir -p "$unified/$lab_cgroup/$1"
  for hierarchy in "${legacy[@]}"; do
    group=$hierarchy/$lab_cgroup/$1
    mkdir -p "$group"
    [[ $hierarchy == */cpuset ]] || continue
    # A new v1 cpuset is empty, and takes no process.
    for setting in cpus mems; do cat "$group/../cpuset.$setting" >"$group/cpuset.$setting"; done
  done
}

# Hands the v2 controllers that PATH has on to its children. PATH must hold no process itself.
delegate_controllers() {
  local group=$unified/$lab_cgroup/$1 controller
  ((${#legacy[@]} == 0)) || return 0
  for controller in $(<"$group/cgroup.controllers"); do echo "+$controller" >"$group/cgroup.subtree_control"; done
}

# join_cgroup PATH [LEAF]: moves this shell. Where systemd keeps track of processes, it goes into PATH/LEAF.
join_cgroup() {
  local hierarchy group
  for hierarchy in "$unified" "${legacy[@]}"; do
    group=$hierarchy/$lab_cgroup/$1
    if [[ ${2:-} && ($hierarchy == "$unified" || $hierarchy == */systemd) ]]; then
      group+=/$2
      [[ -d $group ]] || mkdir -p "$group"
    fi
    echo 0 >"$group/cgroup.procs"
  done
}

# recorded_process FILE NAME PATH: prints the id in the file, if that process has the name and is within PATH.
# An id alone proves nothing, since another process may have it by now. A zombie has no root.
recorded_process() {
  local pid name
  { read -r pid <"$1" && read -r name <"/proc/$pid/comm"; } 2>/dev/null &&
    [[ $name == "$2" && -e /proc/$pid/root ]] && grep -qsF "/$lab_cgroup/$3" "/proc/$pid/cgroup" && echo "$pid"
}

cgroup_is_empty() { ! grep -qs 'populated 1' "$unified/$lab_cgroup/$1/cgroup.events"; }

# Kills all in PATH at one stroke, and removes it. It need not exist.
remove_cgroup() {
  kill_cgroup "$1"
  within 10 try_rmdir_cgroup "$1" || die "cannot remove the cgroup $lab_cgroup/$1; is a process still in it?"
}

kill_cgroup() {
  local group=$unified/$lab_cgroup/$1 state
  [[ -d $group ]] || return 0
  echo 1 >"$group/cgroup.kill"
  # A process in the v1 freezer, such as a suspended job, dies only once it is thawed.
  find "/sys/fs/cgroup/freezer/$lab_cgroup/$1" -name freezer.state 2>/dev/null |
    while read -r state; do echo THAWED >"$state"; done || true
  within 120 cgroup_is_empty "$1" || die "processes in $group survive SIGKILL; see what they wait for, and try again"
}

try_rmdir_cgroup() {
  local hierarchy group
  for hierarchy in "$unified" "${legacy[@]}"; do
    group=$hierarchy/$lab_cgroup/$1
    [[ ! -d $group ]] || find "$group" -depth -type d -delete 2>/dev/null || return 1
  done
}

# start_lab_cgroup COMMAND...: makes the lab's cgroup, with the command running in LAB/switch.
start_lab_cgroup() {
  if [[ $lab_unit ]]; then
    systemd-run --quiet --collect --unit "$lab_unit" --description "Sublet lab $lab_name" \
      --service-type exec --property Delegate=yes --property TasksMax=infinity "$@"
    make_cgroup switch
    systemctl show --property MainPID --value "$lab_unit" >"$unified/$lab_cgroup/switch/cgroup.procs"
  else
    make_cgroup ''
    make_cgroup switch
    detach switch "$lab/switch.log" "$@"
  fi
  delegate_controllers ''
}

remove_lab_cgroup() {
  if [[ $lab_unit ]]; then
    kill_cgroup ''
    within 30 lab_unit_is_gone || die "$lab_unit does not stop; see: systemctl status $lab_unit"
  else
    remove_cgroup ''
  fi
}

lab_unit_is_gone() { [[ $(systemctl show --property LoadState --value "$lab_unit") == not-found ]]; }
