# One PostgreSQL server for a run of the unit tests, on a Unix socket alone. The system's own cluster is never used.
# shellcheck shell=bash

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

postgres_dir=''

# postgres_program NAME ARGUMENT...: as whoever runs the tests, unless that is root, whom PostgreSQL refuses.
postgres_program() (
  local server
  server=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | sort -V | tail -n 1)
  local command=("${server%/*}/$1" "${@:2}")
  ((EUID != 0)) || command=(runuser -u "$(stat -c %U "$postgres_dir")" -- "${command[@]}")
  cd / && "${command[@]}"
)

# Exports SUBLET_TEST_POSTGRES, which test/support/postgres.h reads.
start_postgres() {
  need_packages postgresql
  postgres_dir=$(as_owner mktemp -d)
  [[ $(stat -c %u "$postgres_dir") != 0 ]] || chown nobody "$postgres_dir"
  local data=$postgres_dir/data options="-k $postgres_dir -p 5432 --listen_addresses= --fsync=off --max_connections=300"
  postgres_program initdb --no-sync --auth=trust --username=sublet --encoding=UTF8 --no-locale "$data" >/dev/null
  postgres_program pg_ctl start --silent --pgdata="$data" --log="$postgres_dir/log" --options="$options" ||
    die "PostgreSQL did not start: $(tail -n 5 "$postgres_dir/log")"
  export SUBLET_TEST_POSTGRES=$postgres_dir
}

stop_postgres() {
  [[ $postgres_dir ]] || return 0
  postgres_program pg_ctl stop --silent --pgdata="$postgres_dir/data" --mode=immediate || true
  rm -rf "$postgres_dir"
  postgres_dir=''
}
