# shellcheck shell=sh
# Sourced by the test scripts: reports in TAP.
checks=0

# leave_out WHAT WHY: ends a test that cannot run here. With PSORT_TEST_ALL=1 that is a failure.
leave_out() {
	echo 1..1
	if [ "${PSORT_TEST_ALL:-}" = 1 ]; then
		echo "not ok 1 - $1: $2, and PSORT_TEST_ALL is set"
		exit 1
	fi
	echo "ok 1 - $1 # SKIP $2"
	exit 0
}

# Sets scratch to a directory that ends with the script.
make_scratch() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	trap 'exit 1' HUP INT TERM
}

# check WHAT COMMAND...
check() {
	checks=$((checks + 1))
	what=$1
	shift
	if "$@" >&2; then
		echo "ok $checks - $what"
	else
		echo "not ok $checks - $what"
	fi
}

# refuses TEXT COMMAND...: the command fails, by neither a signal nor a timeout, and says TEXT once.
refuses() {
	text=$1
	shift
	status=0
	said=$("$@" 2>&1) || status=$?
	[ $status -gt 0 ] && [ $status -lt 124 ] || return 1
	printf '%s\n' "$said"
	[ "$(printf '%s\n' "$said" | grep -cF -e "$text")" = 1 ]
}

finish() {
	echo "1..$checks"
}
