#!/bin/sh
# ranks.sh PROGRAM: examples/ranks.c on three ranks. Runs under with-mpi.sh.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

# The numbers are those from 0 to 299,999, so each is its own place.
ranges_join() {
	mpirun -n 3 "$1" </dev/null >"$TMPDIR/ranges" && sort "$TMPDIR/ranges" | awk '
		{ print; bad += $8 + 0 != place; place += $4; bad += $11 != place - 1 }
		END { exit bad || NR != 3 || place != 300000 }'
}

check "the example's ranges follow each other" ranges_join "$1"
finish
