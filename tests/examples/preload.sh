#!/bin/sh
# preload.sh PRELOAD: programs whose comparators are not safe for threads, with qsort replaced.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
preload=$(realpath "$1")
make_scratch
cd "$scratch"
awk 'BEGIN { srand(1); for (i = 0; i < 40000; i++) print int(rand() * 9000), i }' >pairs

# The loader's log shows that the program's qsort is ours.
as_usual() {
	"$@" >usual && [ -s usual ] &&
		LD_DEBUG=bindings LD_DEBUG_OUTPUT=$1.log LD_PRELOAD=$preload "$@" | cmp - usual &&
		grep -q "to $preload .*.qsort'" "$1".log.*
}

# shellcheck disable=SC2016 # for gawk
check "gawk" as_usual gawk '
	function by_value(i, a, j, b) { return a == b ? i - j : a - b }
	{ values[$2] = $1 }
	END { PROCINFO["sorted_in"] = "by_value"; for (i in values) print values[i], i }' pairs
check "jq" as_usual jq -Rsc 'split("\n") | map(split(" ") | {key: .[0], at: .[1]}) | sort_by([.key])' pairs
finish
