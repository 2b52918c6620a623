#!/usr/bin/env bats
# What the cluster tests assume of the lab's machines and stand-ins.

load helpers

setup_file() { bare_lab --nodes 1; }
teardown_file() { lab down; }

boot_id() { on "$1" cat /proc/sys/kernel/random/boot_id; }
has_rebooted() { [[ $(boot_id "$1" || echo "$2") != "$2" ]]; }

@test "lab: exec passes standard input and the exit status through" {
  run -7 on head sh -c 'cat; exit 7' <<<hello
  [ "$output" = hello ]
}

@test "lab: a machine has no route beyond the lab" {
  run -0 on head ip -4 route show
  [[ ${#lines[@]} == 1 && $output == '10.77.0.0/24 '* ]]
}

@test "lab: only nodes have GPUs, and their owner holds both" {
  run -1 on head test -e /dev/nvidia0 -o -e /proc/driver/nvidia
  run -0 on gpu01 nvidia-smi --query-gpu=index,name,pci.bus_id,memory.total --format=csv,noheader,nounits
  [ "${lines[1]}" = '1, NVIDIA H100 80GB HBM3, 00000000:9D:00.0, 81559' ]
  within 20 on gpu01 curl -fs http://127.0.0.1:8000/health
  run -0 on gpu01 find "/proc/$(on gpu01 pgrep -x serving)/fd" -lname '/dev/nvidia*' -printf '%l\n'
  [ "${lines[*]}" = '/dev/nvidia0 /dev/nvidia1' ]
}

@test "lab: nvidia-smi shows only the GPUs that the caller's cgroup allows" {
  run -0 on gpu01 systemd-run --quiet --pipe --wait -p DeviceAllow=/dev/nvidia1 -p DevicePolicy=closed \
    nvidia-smi --query-gpu=index,pci.bus_id --format=csv,noheader
  [ "$output" = '0, 00000000:9D:00.0' ]
}

@test "lab: nvidia-smi fails on demand" {
  on gpu01 tee /etc/stand-in-gpu/failure <<<'GPU is lost'
  run -1 on gpu01 nvidia-smi -L
  on gpu01 rm /etc/stand-in-gpu/failure
  [ "$output" = 'GPU is lost' ]
}

@test "lab: a power cut keeps the disk, and loses /run and the boot id" {
  before=$(boot_id gpu01)
  on gpu01 touch /root/kept /run/lost
  lab power-off gpu01
  run -1 on gpu01 true
  [[ $output == *'gpu01 is not running'* ]]
  lab power-on gpu01
  on gpu01 test -e /root/kept -a ! -e /run/lost
  has_rebooted gpu01 "$before"
}

@test "lab: a machine can reboot itself" {
  before=$(boot_id gpu01)
  on gpu01 systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot
  within 120 has_rebooted gpu01 "$before"
  lab power-on gpu01
  on gpu01 systemctl is-active serving
}

@test "lab: an added machine is known to the others, even one that was off" {
  lab power-off gpu01
  lab add login1
  lab power-on gpu01
  on head getent hosts login1
  on gpu01 getent hosts login1
  on login1 getent hosts gpu01
  [ "$(on login1 cat /etc/machine-id)" != "$(on head cat /etc/machine-id)" ]
}

@test "lab: a name in use, or none at all, is refused" {
  run -1 bare_lab
  [[ $output == *'exists already'* ]]
  run -1 lab add head
  [[ $output == *"has a machine 'head' already"* ]]
  run -1 lab add ../x
  [[ $output == *'cannot name a machine'* ]]
  on head true
}
