#!/bin/sh
# budgets.sh PSORT: the command's peak memory and its address space.
# shellcheck disable=SC3045 # dash has ulimit -v
set -eu
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"

# peaks MIB EXPECTED OPTION...
peaks() {
	most=$1 wanted=$2
	shift 2
	/usr/bin/time -o kib -f %M "$psort" -T . "$@" | cmp - "$wanted" &&
		echo "$(cat kib) KiB" && [ "$(cat kib)" -lt $((most << 10)) ]
}

# lines_of BYTES NUMBER...
lines_of() {
	head -c "$1" /dev/zero | tr '\0' m >filler
	shift
	for number; do
		printf %s "$number" && cat filler && echo
	done
}

# Each bound is the budget, two lines, and 8 MiB for code and stacks.
# shellcheck disable=SC2046 # the numbers are to be split
lines_of 3000000 $(seq 10 2 39) $(seq 11 2 39) >long
# shellcheck disable=SC2046
lines_of 3000000 $(seq 10 39) >sorted
split -n r/2 sorted half.
for threads in 2 16; do
	set -- -S 32M --parallel $threads
	check "long lines on $threads threads" peaks 46 sorted "$@" long
	check "and -c" peaks 46 /dev/null "$@" -c sorted
	check "and -m" peaks 46 sorted "$@" -m half.*
	check "and a header" peaks 46 long "$@" --header=1000000 long
	check "and a table's title" peaks 46 long "$@" --csv --header=1000000 long
	# A merge also holds the keys of two lines. Each has its line in it, and -k1,1 has it twice.
	check "and a key" peaks 52 sorted "$@" -k1.1,1.2n long
	check "and a long key" peaks 58 sorted "$@" -k1,1 long
	check "and a table" peaks 52 sorted "$@" --csv --header=0 -k1T long
done

# Each page costs a process. There must be no small ones, and no pass to spare.
printf '#!/bin/sh\necho >>calls\nexec gzip -1 "$@"\n' >counted
chmod +x counted
seq -f '%.0f is a line that is long enough for few of them to fill the memory' 300000 >rows
sort rows >sorted
few_processes() {
	peaks 20 sorted -S 12M --parallel 16 --compress-program ./counted rows &&
		wc -l <calls && [ "$(wc -l <calls)" -lt 1000 ]
}
check "a compressor is started seldom" few_processes

seq -f '%.0f,a title of many lines' 1000000 >title
check "a title of short lines" peaks 16 title -S 8M --csv --header=1000000 title
# shellcheck disable=SC2002 # a pipe cannot be read twice
piped_title() {
	cat title | peaks 16 title -S 8M --csv --header=1000000
}
check "and from a pipe" piped_title

within() (
	ulimit -v "$1"
	shift
	"$@"
)
{ echo z && lines_of 60000000 m && echo a; } >long
{ echo a && lines_of 60000000 m && echo z; } >sorted
check "a line takes twice its length" peaks 124 sorted -S 1M long
check "also with a key" peaks 124 sorted -S 1M -k1.1,1.1 long
check "or in a table" peaks 124 sorted -S 1M --csv --header=0 long
check "and three times with a key that is as long" peaks 182 sorted -S 1M -k1,1 long
check "and little address space" within 400000 same sorted -T . --parallel 16 long
lines_of 20000000 3 1 4 2 >long
lines_of 20000000 1 2 3 4 >sorted
check "several take three times the length of one" peaks 66 sorted -S 1M long
check "and four with a key" peaks 85 sorted -S 1M -k1.1,1.1 long
check "a short one takes less" within 50000 gives 'a\n' 'a\n'
finish
