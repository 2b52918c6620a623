# What goes on during a chaos run: researchers submit jobs, and an administrator moves nodes. Both run on the head.

# start_streams SEED
start_streams() {
  local stream
  for stream in submit-jobs move-nodes; do
    put head "/usr/local/bin/$stream" 755 <"$BATS_TEST_DIRNAME/chaos/$stream"
    on head systemd-run --quiet --unit "$stream" "$stream" "$1"
  done
}

stop_streams() {
  on head systemctl stop submit-jobs move-nodes
  eventually on head scancel --state PENDING --user researcher
  eventually sublet nodes release 'gpu[01-03]'
}
