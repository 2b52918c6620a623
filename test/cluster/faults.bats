#!/usr/bin/env bats
# Machines that go wrong, and what root can do on one without the controller.
# shellcheck disable=SC2154 # helpers.bash sets $patience

load helpers

# What is in the places where Sublet writes, less the records of packages, systemd and Slurm, and its steps' sockets.
files_on() {
  on "$1" sh -s <<'FIND' | sort
set -- /etc /var/lib /usr/local -regextype egrep -regex '/var/lib/(apt|dpkg|systemd|munge|slurm/slurmd/(cred_state|hwloc|gpu02_[0-9]).*)' -prune -o
find "$@" -printf '%p %y %m %u %l\n'
find "$@" -type f -exec sha256sum {} +
[ ! -e /run/sublet ] || echo /run/sublet
FIND
}

# gpu02 has Slurm's packages and a munge of its own before it joins, so that leaving can be compared exactly.
setup_file() {
  lab up --suite "$SUBLET_SUITE"
  on gpu02 sublet-agent leave
  on gpu02 systemctl mask slurmd
  apt_get gpu02 install munge slurmd slurm-client
  on gpu02 sh -c 'systemctl unmask slurmd && systemctl disable slurmd'
  files_on gpu02 >"$BATS_FILE_TMPDIR/before-joining"
  join_again gpu02
  change setup --head head --nodes 'gpu[01-02]'
  change lend 'gpu[01-02]'
}

join_again() {
  sublet join-token create | on "$1" sublet-agent join head --token-file -
  eventually node_has "$1" .connected
}

# Any new assignment spares the wait for the agents' next look.
look_again() { sublet settings set owners.serving.timeout "$((600 + RANDOM % 3000))s" >/dev/null; }

drained_for() { node_has "$1" "any(.holds[]; .code == \"$2\" and .remedy != \"\") and (.slurm_reason // \"\" | test(\"^sublet: .*$3\"))"; }
in_service() { node_has "$1" '.phase == "lent" and .holds == [] and (.slurm_state // "" | test("^(idle|mixed|allocated)$"))'; }
owner_starts() { on "$1" grep -c start /var/log/serving.log; }
drains_logged() { on "$1" journalctl --unit sublet-agent | grep -c 'draining the node'; }

@test "faults: maintenance waits for the job, starts no owner, and outlives a reboot and a lifted drain" {
  starts=$(owner_starts gpu01)
  job=$(start_job gpu01)
  run -3 sublet nodes maintain gpu01 --wait --timeout 2s
  finish_job gpu01 "$job"
  change nodes maintain gpu01

  put gpu01 /etc/stand-in-gpu/failure 644 <<<'Failed to initialize NVML: Driver/library version mismatch'
  lab power-off gpu01
  lab power-on gpu01
  eventually eval 'has_hold gpu01 gpu_driver_mismatch && is_active gpu01 slurmd'
  on head scontrol update nodename=gpu01 state=resume
  eventually prints 'sublet: in maintenance' reason_of gpu01
  on gpu01 systemctl start serving
  in_phase gpu01 maintenance

  on gpu01 rm /etc/stand-in-gpu/failure
  change nodes release gpu01
  eventually in_service gpu01
  prints "$starts" owner_starts gpu01
}

@test "faults: a loan that is ended on the machine waits for its job, and stays ended when the controller returns" {
  job=$(start_job gpu01)
  on head systemctl stop sublet-controller
  run -3 on gpu01 sublet-agent reclaim --wait --timeout 2s
  [[ $output == *"1 job to end ($job)"* ]]
  eventually prints 'sublet: not lent' reason_of gpu01
  on gpu01 systemctl restart sublet-agent
  finish_job gpu01 "$job"
  on gpu01 sublet-agent reclaim --wait --timeout "${patience}s"
  owner=$(main_pid gpu01 serving)

  on head systemctl start sublet-controller
  eventually node_has gpu01 '.connected and .loan == null and .phase == "owned"'
  [[ $owner != 0 ]]
  prints "$owner" main_pid gpu01 serving
  change lend gpu01
  tenants_never_overlapped gpu01
}

@test "faults: a stranger on a GPU drains the node and is left alive, and no job is taken for one" {
  job=$(start_job gpu01)
  on gpu01 systemd-run --unit stranger use-gpu infinity
  stranger=$(main_pid gpu01 stranger)
  look_again
  eventually drained_for gpu01 gpu_stray_process "by use-gpu .pid $stranger., outside"
  finish_job gpu01 "$job"

  sublet settings set owners.serving.gpu_ignore use-gpu
  eventually in_service gpu01
  prints "$stranger" main_pid gpu01 stranger
  on gpu01 systemctl stop stranger
  sublet settings unset owners.serving.gpu_ignore
}

@test "faults: a health hook that is missing, fails or hangs drains its node, and an agent's restart does not" {
  job=$(start_job gpu01)
  put gpu01 /etc/sublet/hooks/check 755 <<'HOOK'
#!/bin/sh
echo "$SUBLET_HOOK $SUBLET_NODE $SUBLET_PHASE" >>/tmp/checks
[ ! -e /tmp/hang ] || { echo 'asking the BMC' && exec use-gpu infinity; }
[ ! -e /tmp/broken ] || { printf 'fan 2 is well\n\033[31mfan 3 is dead\033[0m\n' && exit 4; }
HOOK
  sublet settings set health '{hook: check, interval: 1s, timeout: 3s}'
  eventually drained_for gpu02 health_hook_failed 'cannot be run'
  eventually on gpu01 grep -qx 'health gpu01 lent' /tmp/checks
  drains=$(drains_logged gpu01)
  on gpu01 systemctl restart sublet-agent
  change lend gpu01
  prints "$drains" drains_logged gpu01

  on gpu01 touch /tmp/broken
  eventually drained_for gpu01 health_hook_failed 'check failed with status 4: fan 3 is dead$'
  # While the next run hangs, the new agent has no result, and so no leave to resume the node.
  resumes=$(on gpu01 journalctl --unit sublet-agent | grep -c resuming)
  on gpu01 sh -c 'touch /tmp/hang && systemctl restart sublet-agent'
  eventually drained_for gpu01 health_hook_failed 'within 3s: asking the BMC$'
  prints "$resumes" eval 'on gpu01 journalctl --unit sublet-agent | grep -c resuming'
  run ! has_hold gpu01 gpu_stray_process

  on gpu01 rm /tmp/hang /tmp/broken
  eventually in_service gpu01
  sublet settings unset health
  eventually in_service gpu02
  finish_job gpu01 "$job"
}

@test "faults: a slurm UID, a Slurm version or a munge key that goes wrong on a lent node costs no job, and lifts" {
  job=$(start_job gpu01)
  on gpu01 usermod --uid 995 slurm
  look_again
  eventually drained_for gpu01 slurm_uid_mismatch 'UID 995'
  on gpu01 usermod --uid 64030 slurm

  put gpu01 /usr/local/bin/sinfo 755 <<<$'#!/bin/sh\n[ "$1" = --version ] && echo slurm 26.05.1 || exec /usr/bin/sinfo "$@"'
  look_again
  eventually drained_for gpu01 slurm_version_mismatch '26.05.1'
  on gpu01 rm /usr/local/bin/sinfo
  look_again
  eventually in_service gpu01

  on gpu01 sh -es <<'KEY'
mungekey --create --keyfile /etc/munge/other.key && chown munge: /etc/munge/other.key
cp /etc/default/munge /tmp/munge-options
echo 'OPTIONS="--key-file=/etc/munge/other.key"' >/etc/default/munge
systemctl restart munge
KEY
  look_again
  eventually node_has gpu01 'any(.holds[]; .code == "munge_mismatch" and .blocks == "jobs")'
  on gpu01 cp /tmp/munge-options /etc/default/munge
  look_again
  eventually in_service gpu01
  finish_job gpu01 "$job"
}

@test "faults: a node that boots with too little memory stays drained by Sublet, and returns once it is mended" {
  put gpu01 /usr/local/sbin/slurmd 755 <<<$'#!/bin/sh\n/usr/sbin/slurmd "$@" | sed -E "s/RealMemory=[0-9]+/RealMemory=512/"'
  lab power-off gpu01
  lab power-on gpu01
  eventually drained_for gpu01 hardware_shrunk 'memory is 512 MiB'
  run ! is_active gpu01 slurmd
  on gpu01 rm /usr/local/sbin/slurmd
  look_again
  eventually in_service gpu01
}

@test "faults: stopped daemons and changed files are put right unasked, and slurmctld is not restarted for an edit" {
  job=$(start_job gpu01)
  slurmctld=$(main_pid head slurmctld)
  own_files() {
    on head sh -c 'sha256sum /etc/slurm/*.conf /etc/systemd/system/*.d/50-sublet*'
    on gpu01 sh -c 'sha256sum /etc/munge/munge.key /etc/systemd/system/*.d/50-sublet* /var/lib/sublet/agent/barred'
    on gpu01 sha256sum /var/lib/sublet/agent/handover.pb /run/sublet/gate/open
  }
  intact=$(own_files)
  on head sh -c 'echo MaxJobCount=77 >>/etc/slurm/slurm.conf && rm /etc/systemd/system/slurmctld.service.d/50-sublet*'
  on head systemctl stop slurmdbd mariadb
  on gpu01 sh -c 'rm /etc/systemd/system/*.d/50-sublet* /var/lib/sublet/agent/barred /var/lib/sublet/agent/handover.pb'
  on gpu01 sh -c 'echo other >/etc/munge/munge.key && rm /run/sublet/gate/open'
  on gpu02 systemctl stop slurmd munge

  eventually prints "$intact" own_files
  eventually eval 'is_active head slurmdbd && is_active head mariadb && is_active gpu02 munge && is_active gpu02 slurmd'
  prints "$slurmctld" main_pid head slurmctld
  on gpu01 systemctl start serving
  run ! owner_runs gpu01
  finish_job gpu01 "$job"
  eventually in_service gpu02
}

@test "faults: files that drop a node in service drain it and wait for its job, and it returns if they are withdrawn" {
  job=$(start_job gpu02)
  slurmctld=$(main_pid head slurmctld)
  # What a store that never knew gpu02 would send. Each change keeps its length, so the message stays whole.
  on head systemctl stop sublet-controller sublet-agent
  on head env LC_ALL=C sed -Ei "s/gpu02/gpu92/g; s/gpu\[01-02\]/gpu[01,92]/g; s/[0-9a-f]{64}/$(printf %064d 0)/" \
    /var/lib/sublet/agent/assignment.pb
  on head systemctl start sublet-agent
  eventually prints 'sublet: leaving slurm.conf' reason_of gpu02
  on gpu02 systemctl restart sublet-agent
  eventually on gpu02 grep -q 'new files leave it out' /run/sublet/report.pb
  prints 'sublet: leaving slurm.conf' reason_of gpu02

  on head systemctl start sublet-controller
  eventually in_service gpu02
  prints "$slurmctld" main_pid head slurmctld
  finish_job gpu02 "$job"
}

@test "faults: no job is lost to a restart of slurmctld while others are starting" {
  array=$(as_researcher head 'sbatch --parsable --no-requeue --chdir /tmp --mem 10 --array 1-900 --wrap "sleep 0.3"')
  await_job "${array}_1" COMPLETED
  change settings set slurm.extra MaxJobCount=5000
  prints up on head sinfo --noheader --format %a
  on head scancel --state PENDING "$array"
  eventually prints '' on head squeue --noheader
  run -0 on head squeue --noheader --states all --array --jobs "$array" --format %T
  [[ $(sort -u <<<"$output") == $'CANCELLED\nCOMPLETED' ]]
}

@test "faults: a machine leaves after its job, with just the files that it had before it joined" {
  run -1 on head sublet-agent leave
  [[ $output == *'sublet off'* ]]
  job=$(start_job gpu02)
  run -3 on gpu02 sublet-agent leave --timeout 2s
  [[ $output == *"job $job"* ]]
  run -1 on gpu02 sublet-agent join head --token none
  [[ $output == *'sublet-agent leave'* ]]
  finish_job gpu02 "$job"

  run -0 on gpu02 sublet-agent leave --timeout "${patience}s"
  [[ $output != *'nodes remove'* ]]
  owner_runs gpu02
  is_active gpu02 munge
  run ! is_active gpu02 slurmd
  run ! is_active gpu02 sublet-agent
  diff "$BATS_FILE_TMPDIR/before-joining" <(files_on gpu02)
  run ! node_has gpu02 .connected
  on gpu02 sublet-agent leave
  tenants_never_overlapped gpu02
}

@test "faults: a machine that left can join again, and leave with the controller away" {
  join_again gpu02
  change setup --head head --nodes 'gpu[01-02]'
  change lend gpu02
  on head systemctl stop sublet-controller
  run -0 on gpu02 sublet-agent leave --timeout "${patience}s"
  [[ $output == *'sublet nodes remove gpu02'* ]]
  owner_runs gpu02
  diff "$BATS_FILE_TMPDIR/before-joining" <(files_on gpu02)
  on head systemctl start sublet-controller
  eventually node_has gpu02 '.slurm_reason == "sublet: not lent"'
}
