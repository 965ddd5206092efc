# shellcheck shell=sh
# Sourced by the tests of the psort command, whose path is their first argument.
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
psort=$(realpath "$1")
# shellcheck disable=SC2034 # for those that source this
dictionary=/usr/share/dict/american-english
[ -r $dictionary ] || leave_out "the psort command" "the word list of wamerican is not installed"
make_scratch
cd "$scratch" || exit
export LC_ALL=C

# same EXPECTED OPTION...
same() {
	expected=$1
	shift
	"$psort" "$@" >output && cmp output "$expected"
}

# gives INPUT OUTPUT OPTION...: both are formats for printf.
# shellcheck disable=SC2059
gives() {
	printf -- "$1" >input
	printf -- "$2" >expected
	shift 2
	same expected "$@" <input
}

# rejects INPUT MESSAGE OPTION...: and leaves the output as it was.
# shellcheck disable=SC2059
rejects() {
	printf -- "$1" >input
	message=$2
	shift 2
	mkdir -p out
	echo old >out/kept
	refuses "$message" "$psort" "$@" -o out/kept input &&
		[ "$(cat out/kept)" = old ] && [ "$(ls -A out)" = kept ]
}

like_sort() {
	sort -s "$@" >expected && same expected "$@"
}

# ends STATUS COMMAND...
ends() {
	status=$1
	shift
	ended=0
	"$@" || ended=$?
	[ $ended = "$status" ]
}
