#!/usr/bin/env bats
# The lab on a host with systemd and only cgroup v2. It needs the host to itself, so it runs only in the guest.

load ../helpers

setup_file() { describe_host >"$BATS_FILE_TMPDIR/before"; }
teardown_file() { lab down; }

describe_host() {
  cat /proc/self/mountinfo
  ip -brief link
  lsns --noheadings --output TYPE | sort
  systemctl list-units --all --plain --no-legend 'sublet*'
  find /sys/fs/cgroup /var/cache/sublet-lab -path '*sublet-lab-*' -o -path '*/labs/*'
  grep -H '' /sys/fs/cgroup{,/system.slice}/cgroup.subtree_control
}

host_is_as_found() { describe_host | diff "$BATS_FILE_TMPDIR/before" -; }

# A whole Slurm cluster on one machine, without Sublet.
start_slurm() {
  on "$1" mkdir /etc/slurm
  on "$1" tee /etc/slurm/cgroup.conf <<<$'ConstrainDevices=yes\nConstrainCores=yes\nConstrainRAMSpace=yes'
  on "$1" tee /etc/slurm/gres.conf <<<'Name=gpu Type=h100 File=/dev/nvidia[0-1]'
  on "$1" tee /etc/slurm/slurm.conf <<CONF
ClusterName=lab
SlurmctldHost=$1
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmctldPidFile=/var/lib/slurm/slurmctld/pid
SlurmdSpoolDir=/var/lib/slurm/slurmd
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
MpiDefault=none
ReturnToService=2
GresTypes=gpu
NodeName=$1 CPUs=2 RealMemory=1000 Gres=gpu:h100:2
PartitionName=gpu Nodes=ALL Default=YES
CONF
  apt_get "$1" install slurmctld slurmd slurm-client
}

@test "cgroup2: the lab lives in a delegated unit, and its machines get every controller" {
  [ "$(stat -fc %T /sys/fs/cgroup)" = cgroup2fs ]
  bare_lab --nodes 1
  [ "$(systemctl show --property Delegate --value "sublet-lab-$SUBLET_LAB")" = yes ]
  run -0 on gpu01 cat /sys/fs/cgroup/cgroup.controllers
  [[ $output == 'cpuset cpu io memory'*pids* ]]
}

@test "cgroup2: a Slurm job sees only the GPU that it asked for" {
  start_slurm gpu01
  run -0 --separate-stderr on gpu01 timeout 300 runuser -l researcher -c "srun --gres=gpu:1 sh -c 'cat /proc/self/cgroup; nvidia-smi -L'"
  [[ ${#lines[@]} == 2 && ${lines[0]} == 0::/*slurmstepd.scope/job_* && ${lines[1]} == 'GPU 0: NVIDIA H100'* ]]
  run -6 on gpu01 timeout 300 runuser -l researcher -c 'srun nvidia-smi -L'
}

@test "cgroup2: down leaves the host as it was found, and can be repeated" {
  run ! host_is_as_found
  lab down
  within 10 host_is_as_found
  lab down
}
