#!/bin/sh
# psort-mpi.sh PROGRAM: psort-mpi against LC_ALL=C sort. Runs under with-mpi.sh.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
program=$(realpath "$1")
cd "$TMPDIR"
export LC_ALL=C

run() {
	ranks=$1
	shift
	mpirun -n "$ranks" "$program" "$@" </dev/null
}

# sorts RANKS FILE
sorts() {
	rm -f out.*
	run "$1" "$2" out && sort "$2" >expected && cat out.* | cmp - expected &&
		[ "$(echo out.*)" = "$(seq -s ' ' -f out.%04g 0 $(($1 - 1)))" ]
}

spreads_equal_lines() {
	sorts 4 equal || return
	for part in out.*; do
		[ "$(wc -l <"$part")" -le 1250 ] || return
	done
}

# Linux adds the bytes that a child has read to its parent's count.
reads_own_part() {
	yes "$(printf %0999d 7)" | head -n 16000 >big
	# shellcheck disable=SC2016 # for the inner shell
	mpirun -n 4 sh -c '"$0" big own && grep rchar /proc/$$/io' "$program" </dev/null >counts &&
		awk '{ print } $2 >= 4e6 && $2 < 8e6 { good++ } END { exit good != 4 }' counts
}

keeps_old_output() {
	echo old >kept.0000
	refuses "$1" run 4 "$2" kept && [ "$(echo kept*)" = kept.0000 ] && [ "$(cat kept.0000)" = old ]
}

warns_of_leftover() {
	touch left.0001
	run 1 short left 2>warning && grep 'left.0001 .* not from this run' warning
}

# The ranks get different prefixes, so that only one cannot write.
one_rank_cannot_write() {
	refuses "rank 1: cannot write missing/part" \
		run 1 short part : -n 1 "$program" short missing/part &&
		[ "$(echo part*)" = 'part*' ]
}

{
	printf '\357\273\277mark\r\nb\r\nb\n\n\na\000\na\na\000\000\na\000b\n\377\n\303\251\n'
	printf '%01024d\n%0256d\n' 7 7
	seq 20000 | rev
	printf 'no newline'
} >mixed
yes same | head -n 4000 >equal
printf 'b\na' >short
printf 'dd\ncc\nbb\naa\n' >aligned
: >empty
{
	seq 3000
	printf '%01025d\n' 7
	seq 1000
} >long
printf 'a\n%09000d' 7 >spanning

for n in 1 3 4; do
	check "CRLF, NULs, empty and longest lines on $n ranks" sorts "$n" mixed
done
check "equal lines are spread over the ranks" spreads_equal_lines
check "each rank reads its own quarter" reads_own_part
check "fewer bytes than ranks" sorts 4 short
check "parts that start where lines do" sorts 4 aligned
check "an empty file" sorts 3 empty
check "a line past the limit" keeps_old_output "rank 2: long: line 3001 is longer" long
check "a line over several ranks' parts" keeps_old_output "line 2 is longer" spanning
check "a missing file" refuses "cannot read absent: No such file" run 3 absent out
check "a folder" refuses "not a regular file" run 1 . out
check "a file with a false size" refuses "where its size says" run 3 /proc/version out
check "different files" refuses "not the same file" run 1 short out : -n 1 "$program" equal out
check "no output unless every rank can write" one_rank_cannot_write
check "parts of an earlier run are pointed out" warns_of_leftover
check "usage" refuses "usage:" run 3 short
finish
