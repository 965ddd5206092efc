#!/bin/sh
# blocks.sh PSORT SANITIZER: what depends on the input coming in blocks, and on temporary files.
set -eu
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"

# A word that repeats, a number that ties, the line's number, and now and then much more.
awk 'BEGIN { for (long = "w"; length(long) < 100000;) long = long long }
	{ word[NR] = $0 }
	END { for (i = 1; i <= 60000; i++)
		print word[1 + i * i % 5003 * 20], i * 7919 % 101, i (i % 9973 ? "" : long) }' \
	$dictionary >rows
sort rows >sorted
cut -d ' ' -f 1 rows >words

# every_way EXPECTED INPUT OPTION...: from a file and a pipe, in memory and beyond it.
# shellcheck disable=SC2002 # a pipe is read in another way
every_way() {
	wanted=$1 from=$2
	shift 2
	same "$wanted" --parallel 5 "$@" "$from" && same "$wanted" -S 1M -T . "$@" "$from" &&
		cat "$from" | same "$wanted" -S 8M -T . --parallel 3 "$@"
}
as_sort_does() {
	sort "$@" rows >expected && every_way expected rows "$@"
}
check "lines across blocks" every_way sorted rows
check "ties across blocks" as_sort_does -s -k2,2n
check "-u across blocks" as_sort_does -u -k1,1f
limited() {
	lines=$1
	shift
	sort "$@" rows | head -n "$lines" >expected && every_way expected rows --limit "$lines" "$@"
}
check "a limit that cuts ties" limited 900 -s -k2,2n
check "a limit beyond memory" limited 50000 -r
check "a limit with -u" limited 3000 -u -k1,1

sort words | uniq -c >counted
check "--count" every_way counted words --count
sort -s -k2,2n rows | awk 'NR > 1 && $2 != key { printf "%7d %s\n", count, first; count = 0 }
	!count++ { key = $2; first = $0 } END { printf "%7d %s\n", count, first }' >expected
check "--count, by a key" every_way expected rows --count -k2,2n
sort rows rows | uniq -c >expected
check "--count, beyond memory" same expected --count -S 1M -T . rows rows
check "--count, with a header and a limit" gives 'h\nb\na\nc\na\n' 'h\n      2 a\n      1 b\n' \
	--count --header --limit 2
check "--count, with -m" gives 'a\na\n\nb' '      1 \n      2 a\n      1 b\n' --count -m
check "--count, of nothing" gives '' '' --count
check "--count, in a table" gives 'k;n\r\n"a;b";2\r\nc\r\n"a;b";1\r\n' \
	'k;n;count\r\n"a;b";2;2\r\nc;;1\r\n' --count --csv -k k
check "--count, in a table without a header" gives 'b,1\na,2\nb,1\n' 'a,2,1\nb,1,2\n' --count --csv
check "--count, under a padded header" gives 'k,n,\nb,1,\nb,1,\n' 'k,n,,count\nb,1,,2\n' --count --csv
check "--count checks nothing" refuses '--count goes with none' "$psort" --count -c rows

# Most line ends lie inside quotes, before what looks like a record.
as_table() {
	echo 'note,n' && awk '{ printf "\"%s\n%s,\"\"\n\"\",%s\",%s\n", $1, $3, $2, $2 }'
}
as_table <rows >table
sort -s -k2,2n rows | as_table >table.sorted
check "quoted cells across blocks" every_way table.sorted table --csv -s -k n
check "-c across quoted cells" "$psort" -c --csv -s -k n table.sorted
{ cat table && echo 'a,1,2,3' && tail -n +2 table; } >ragged
check "a bad record's line, in a late block" refuses 'line 180002:' "$psort" --csv -k n ragged

# The title is the whole of that table, and is too long to be held.
titled() {
	printf 'sep=,\n' && cat table && printf 'k,v\n%b' "$1"
}
titled 'b,10\na,9\n' >title
titled 'a,9\nb,10\n' >title.sorted
check "a long title" every_way title.sorted title --csv --header=60002 -k v
titled 'a,9\na,9\nb,10\nb,10\n' >expected
check "a long title in two files" same expected --csv --header=60002 -k v title title
check "a title that takes all" every_way table table --csv --header=1000000
check "a header that takes all" every_way rows rows --header=1000000
echo 'c,1,2,3,4' >>title
check "a bad record's line, under a long title" \
	refuses 'line 180006:' "$psort" --csv --header=60002 -k v -o output title

# Lines of 64 bytes, so that blocks end at multiples of 128 lines or just before.
seq -f '%063.0f' 20000 >even
finds_disorder() {
	for line in 2 2047 2048 2049 2050 4097 6144 6145 6146 20000; do
		sed "${line}s/.*/$(printf %063d 0)/; 19999s/^0/1/" even >uneven
		[ "$line" != 20000 ] || sed -i '19999s/^1/0/' uneven
		refuses "uneven:$line: disorder" "$psort" -c --parallel 4 "$@" uneven || return
	done
}
check "-c takes what is sorted" every_way /dev/null sorted -c
check "-c finds the first disorder, at any seam" finds_disorder
check "and by a key" finds_disorder -k1,1n
repeats_at_seam() {
	sed 2048p even | refuses '-:2049: disorder' "$psort" -cu
}
check "-cu, at a seam" repeats_at_seam
checks_endless() {
	{ echo z && yes; } | ends 1 timeout 20 "$psort" -C
}
check "-c stops at a disorder in an endless input" checks_endless

mkdir parts
split -n r/600 -a 3 sorted parts/
split -n r/3 sorted third.
split -n r/3 rows unsorted.
merges() {
	sort -m "$@" >expected && same expected -m "$@" && same expected -m -S 1M -T . "$@"
}
check "-m, on 26 files" merges parts/aa?
check "-m, on 600 files" same sorted -m parts/*
check "-m, with -u and a key" merges -u -k1,1 third.*
check "-m, on files that are not sorted" merges unsorted.* third.aa
check "and with a key" merges -s -k2,2n unsorted.*
# shellcheck disable=SC2002
merges_pipes() {
	cat third.aa | { cat third.ab | same sorted -m - /dev/fd/3 third.ac; } 3<&0
}
check "-m, on pipes" merges_pipes
merges_endless() {
	printf 'a\ny\ny\n' >expected && echo a >first &&
		yes | timeout 20 "$psort" -m --limit 3 - first >output && cmp output expected
}
check "-m ends at its limit" merges_endless
loses_reader() {
	yes | { timeout 20 "$psort" -m - first || echo $? >status; } | head -n 3 | cmp - expected &&
		[ "$(cat status)" != 124 ]
}
check "-m ends with its reader" loses_reader

# program NAME PACK UNPACK
program() {
	# shellcheck disable=SC2016 # for that script
	printf '#!/bin/sh\nif [ "$1" = -d ]; then %s; else %s; fi\n' "$3" "$2" >"$1"
	chmod +x "$1"
}
program noted 'echo >>packed; exec gzip -1' 'echo >>unpacked; exec gzip -d'
program failing 'exit 3' 'exec gzip -d'
program failing_back 'exec gzip -1' 'gzip -d; exit 4'
program mute 'cat >/dev/null' 'exec cat'
program short 'exec gzip -1' 'gzip -d | sed 1d'
program endless 'exec gzip -1' 'exec yes'
program wrong 'exec gzip -1' 'gzip -d | tr a-z b-za'
program swelling 'exec yes' 'exit 1'
compresses() {
	same sorted -S 2M -T . --compress-program ./noted rows && [ -s packed ] && [ -s unpacked ]
}
check "--compress-program" compresses
check "a compressor that swells a page is not used" same sorted -S 2M -T . --compress-program ./swelling rows
check "nor is any, in memory" same sorted --compress-program ./failing rows
fails_with() {
	echo old >kept
	refuses "$2" "$psort" -S 2M -T . --compress-program "./$1" -o kept rows && [ "$(cat kept)" = old ]
}
check "a compressor that is missing" fails_with missing './missing did not start'
check "one that fails" fails_with failing './failing failed: status 3'
check "one that fails with -d" fails_with failing_back './failing_back failed: status 4'
check "one that writes nothing" fails_with mute 'gave back fewer bytes'
check "one that gives back too little" fails_with short 'gave back fewer bytes'
check "one that gives back too much" fails_with endless 'gave back more bytes'
check "one that gives back other bytes" fails_with wrong 'did not give back the bytes'

mkdir one two
several() {
	same sorted -S 1M -T one -T two rows && [ -z "$(ls -A one)$(ls -A two)" ]
}
check "several -T" several
check "the first is used" refuses 'absent' "$psort" -S 1M -T absent -T two -o output rows
check "and so is the second" refuses 'absent' "$psort" -S 1M -T one -T absent -o output rows

# files_under LIMIT COUNT: with that limit on descriptors, each directory gets so many files.
# shellcheck disable=SC3045 # dash has -n
files_under() (
	ulimit -n "$1" && rm -f feed && mkfifo feed && seq -f '%080.0f' 600000 >wide
	"$psort" -S 16M --parallel 8 -T one -T two -o output feed &
	{ tac wide && find /proc/$!/fd -lname "$PWD/one/*" >in_one && find /proc/$!/fd -lname "$PWD/two/*" >in_two; } >feed
	wait $! && cmp output wide && [ "$(wc -l <in_one)" = "$2" ] && [ "$(wc -l <in_two)" = "$2" ]
)
check "many threads write to more files" files_under 1024 2
check "but not if descriptors are few" files_under 100 1
finish
