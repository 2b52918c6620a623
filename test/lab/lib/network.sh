# The lab's network: one bridge in a namespace of its own, with no link to the host.
# The namespace is held by a sleeping process, the switch, so it needs no mount and ends with the lab.
# shellcheck shell=bash disable=SC2154 # lab.sh sets the variables that its parts share

start_switch() {
  start_lab_cgroup unshare --net sleep infinity
  cat "$unified/$lab_cgroup/switch/cgroup.procs" >"$lab/switch.pid"
  within 30 switch_namespace >/dev/null || die "the lab's network did not start; does 'unshare --net true' work here?"
  on_switch ip link add br0 up type bridge
}

# Prints the path of the switch's namespace. Fails until it has one, so that the host's is never taken for it.
switch_namespace() {
  local pid
  pid=$(recorded_process "$lab/switch.pid" sleep switch) && echo "/proc/$pid/ns/net"
}

on_switch() {
  local namespace
  namespace=$(switch_namespace) || die "lab '$lab_name' has lost its network; run 'scripts/lab down', then 'up'"
  nsenter --net="$namespace" "$@"
}

# A machine's port on the switch is also the last part of its address.
port_of() { cat "$lab/machines/$1/port"; }
address_of() { echo "10.77.0.$(port_of "$1")"; }

# Connects the calling process's fresh network namespace. The MAC address is the same on each boot,
# so that the other machines' ARP caches stay right.
plug_in() {
  local port
  port=$(port_of "$1")
  ip -batch - <<COMMANDS
link set lo up
link add eth0 address $(printf '02:00:0a:4d:00:%02x' "$port") type veth peer name port$port netns $(switch_namespace)
address add $(address_of "$1")/24 dev eth0
link set eth0 up
COMMANDS
  on_switch ip link set "port$port" master br0 up
}

unplug() { on_switch ip link delete "port$(port_of "$1")" 2>/dev/null || true; }
