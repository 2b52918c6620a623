# Several controllers: ctl1, ctl2, ..., which share a PostgreSQL on the head. The cluster tests use these steps too.
# shellcheck shell=bash disable=SC2154 # common.sh sets $project

# Prints the store's URL.
start_postgres() { on head bash <"$project/test/lab/start-postgres"; }

# use_store MACHINE URL: for the next start of the machine's controller.
use_store() {
  # shellcheck disable=SC2016 # $0 is the machine's shell's
  on "$1" sh -ec 'chgrp sublet "$0"; chmod 640 "$0"; cat >>"$0"' /etc/sublet/controller.conf <<<"store = $2"
}

# point_head_at CONTROLLER...: makes plain `sublet` on the head use them, with a token that the first one makes.
point_head_at() {
  local servers
  servers=$(IFS=, && echo "$*")
  on "$1" sublet tokens create --role admin --json | on head jq -er .token |
    on head install -m 600 /dev/stdin /root/sublet-token
  on head install /dev/stdin /usr/local/bin/sublet <<WRAPPER
#!/bin/sh
SUBLET_SERVER=$servers SUBLET_TOKEN=\$(cat /root/sublet-token) exec /usr/bin/sublet "\$@"
WRAPPER
}
