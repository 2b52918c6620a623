#!/usr/bin/env bats
# A node that installs with dnf. See become-rpm-machine for what is real in it.

load helpers

setup_file() { lab up --suite "$SUBLET_SUITE" --nodes 1; }

@test "dnf: a node installs Slurm from rpms, gets what they leave out, and runs a GPU job" {
  put gpu01 /usr/local/bin/become-rpm-machine 755 <"$BATS_TEST_DIRNAME/become-rpm-machine"
  on gpu01 become-rpm-machine >/dev/null
  change setup --head head --nodes gpu01
  on gpu01 rpm --query munge slurm slurm-slurmd
  prints "$(on head id -u slurm)" on gpu01 id -u slurm
  prints ClusterName=sample on gpu01 cat /etc/slurm/slurm.conf.before-sublet

  change lend gpu01
  prints 1 as_researcher gpu01 'srun --quiet --gres=gpu:1 nvidia-smi -L | wc -l'
}
