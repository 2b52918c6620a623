#!/usr/bin/env bats
# The deb packages, on a machine that has never seen Sublet. The tests build on each other.

load helpers

setup_file() { bare_lab --nodes 0; }
teardown_file() { lab down; }

main_pid() { on head systemctl show --property MainPID --value "$1"; }

@test "packages: installing starts the controller, unprivileged, and not the agent" {
  apt_get head install sublet-controller sublet-agent sublet-cli
  on head systemctl is-active sublet-controller
  on head systemctl is-enabled sublet-controller
  run -0 on head stat -c '%U %a' /var/lib/sublet/controller /etc/sublet/hooks
  [ "${lines[*]}" = 'sublet 700 root 755' ]
  [ "$(main_pid sublet-agent)" = 0 ]
}

@test "packages: an upgrade restarts both daemons and keeps edited options" {
  token=$(on head sublet join-token create --json | jq -er .token)
  on head sublet-agent join head --token "$token"
  on head tee -a /etc/sublet/agent.conf <<<'# edited'
  agent=$(main_pid sublet-agent) controller=$(main_pid sublet-controller)
  apt_get head reinstall sublet-controller sublet-agent
  [[ $(main_pid sublet-agent) != @(0|"$agent") && $(main_pid sublet-controller) != @(0|"$controller") ]]
  on head grep -x '# edited' /etc/sublet/agent.conf
}

@test "packages: the agent cannot be removed from a lent node" {
  on head systemctl stop sublet-agent
  on head touch /var/lib/sublet/agent/barred
  run ! apt_get head remove sublet-agent
  on head rm -f /var/lib/sublet/agent/barred
  [[ $output == *'sublet reclaim NODE'* ]]
  on head test -x /usr/libexec/sublet/sublet-gate
  on head systemctl is-active sublet-agent
}

@test "packages: purging stops the daemons and keeps the controller's state" {
  apt_get head purge sublet-controller sublet-agent sublet-cli
  run -1 on head pgrep '^sublet'
  run -0 on head find /etc -name '*sublet*'
  [ -z "$output" ]
  [ -n "$(on head ls /var/lib/sublet/controller)" ]
}
