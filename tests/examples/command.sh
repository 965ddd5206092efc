#!/bin/sh
# command.sh PSORT SANITIZER SYSTEM: the psort command's formats and transports, and bad input.
set -eu
completion=$(realpath "$(dirname "$0")/../../examples/psort/psort.bash")
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"

# Every word twice, far apart, so that the ids show stability.
cat $dictionary $dictionary | awk '{ print NR "|" $0 }' >records
sort -s $dictionary >words.sorted
sort -s -t '|' -k 2 records >records.sorted
sort -s -t '|' -k 2 -r records >records.reversed

check "a word list" same words.sorted $dictionary
for transport in pipe file socket shm; do
	for codec in buffer string; do
		check "a word list over $transport, $codec" \
			same words.sorted --transport $transport --codec $codec $dictionary
	done
done
check "a word list over TCP" same words.sorted --transport socket --address 127.0.0.1:0 $dictionary
check "records, beyond memory" same records.sorted --format string -S 1M records
check "records" same records.sorted --format string --workers 3 records
check "records, reversed, through workers" same records.reversed --format string -r --transport shm records

from_pipe() {
	cat $dictionary $dictionary | same "$1" -
}
sort $dictionary $dictionary >twice.sorted
check "from a pipe" from_pipe twice.sorted

# The limit does not bind root. The user who stands in must still reach the build.
alone() {
	set -- prlimit --nproc=1 "$@"
	[ "$(id -u)" != 0 ] ||
		set -- setpriv --reuid 1234 --inh-caps +dac_override --ambient-caps +dac_override "$@"
	"$@"
}
without_threads() {
	alone true && ! alone sh -c 'true & wait' &&
		alone "$psort" --parallel 4 "$@" >output && cmp output twice.sorted
}
# A sanitizer needs threads of its own.
if [ "${2:-none}" = none ] && [ "${3:-linux}" = linux ]; then
	check "no thread can start" without_threads $dictionary $dictionary
	check "no thread can start, beyond memory" without_threads -S 2M $dictionary $dictionary
fi

printf 'b\r\n\n\0z\na\tb\r\na\r\n\377\n\n\4\na' >odd
check "any bytes" like_sort odd
check "any bytes, reversed" like_sort -r odd
{ head -c 9000000 /dev/zero | tr '\0' m && printf '\nz\na\n'; } >long
check "a line of megabytes" like_sort long
check "no lines" gives '' ''

# warns INPUT MESSAGE
# shellcheck disable=SC2059
warns() {
	printf "$1" >input
	like_sort input 2>said && grep -F "$2" said
}
check "a byte-order mark" warns '\357\273\277a\nb\n' 'input: line 1: a byte-order mark'
check "CR alone" warns 'b\ra\r' 'input: line 1: a CR alone ends no line'

check "records as an editor saves them" \
	gives '\357\273\2772|b\r\n\r\n-1|a|\020J\r\n3|' '3|\n-1|a|\020J\n2|b\n' --format string
check "an EOT is kept" gives '2|b\n1|a\n\4\r\n' '1|a\n2|b\n\4' --format string
zeros='\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0'
b="\1\2\0\0\0b" a1="\1\1\0\0\0a" a3="\1\3\0\0\0a"
check "buffer records" gives "$b$zeros${a3}this is garbage in padding$a1$zeros" \
	"$a3$zeros$a1$zeros$b$zeros" --format buffer

check "a header" rejects 'id|name\n1|a\n' 'input: line 1: it does not start' --format string
check "an id past int32" rejects '1|a\n2147483648|b\n' 'input: line 2: the id is outside' --format string
check "no bar" rejects '1|a\n\n2\n' "input: line 3: '|' is missing" --format string
check "records after EOT" rejects '1|a\n\4\n2|b\n' 'input: line 3: there is more after' --format string
check "UTF-16 lines" warns '\377\376b\0\n\0a\0\n\0' 'input: line 1: this looks like UTF-16'
check "UTF-16 records" rejects '\377\3761\0|\0a\0\n\0' 'input: line 1: this looks like UTF-16' \
	--format string
check "a cut-off record" rejects "$b$zeros$a1" 'input: record 2: cut off' --format buffer
check "a length over 27" rejects "\034\0\0\0\0a$zeros" 'input: record 1: its key length is 28' --format buffer
check "a key too long for the codec" rejects 'b\ntwenty-eight bytes, one more\na\n' \
	'use the string codec' --transport pipe --codec buffer
check "no worker" rejects 'b\na\n' 'no-such-worker' --transport pipe --worker-arg ./no-such-worker
check "an unknown format" rejects '' "not 'csv'" --format csv
check "no number" rejects '' "not '2x'" --workers 2x
check "an idle option" rejects '' '--codec needs worker processes' --codec string
check "no input" refuses 'cannot read missing' "$psort" missing

# The input is slow, so that the work is long on any machine.
# shellcheck disable=SC2016 # for the shell that script starts
progress() {
	slowly='{ sleep 1 && cat records; } | "$PSORT" -o output'
	PSORT=$psort script -qec "$slowly" /dev/null </dev/null | grep -q 'writing  \[' &&
		[ -z "$(PSORT=$psort sh -c "$slowly" 2>&1)" ]
}
check "a progress bar, on a terminal only" progress

describes_itself() {
	"$psort" --help | grep -e '--transport=T' && "$psort" --version | grep '^psort [0-9]*\.[0-9]'
}
check "help and version" describes_itself

# shellcheck disable=SC2016 # for bash
completes() {
	[ "$(PATH=$(dirname "$psort"):$PATH bash -c '. "$0"; COMP_WORDS=(psort $1)
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_psort psort; echo "${COMPREPLY[*]}"' "$completion" "$1")" = "$2" ]
}
check "bash completes an option" completes --uni --unique
check "bash completes --count" completes --cou --count
check "bash completes a value" completes '--transport sh' shm
finish
