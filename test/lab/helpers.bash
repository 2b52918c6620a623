# For the tests of the lab itself and of the packages.

bats_require_minimum_version 1.5.0
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

export SUBLET_LAB=${SUBLET_LAB:-test} SUBLET_SUITE=${SUBLET_SUITE:-bookworm}

lab() { "$project/scripts/lab" "$@"; }
on() { lab exec "$@"; }
bare_lab() { lab up --bare --suite "$SUBLET_SUITE" "$@"; }
apt_get() { on "$1" apt-get -qy --no-install-recommends "${@:2}"; }
