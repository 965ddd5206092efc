#!/bin/sh
# lines.sh PSORT SANITIZER: what random options miss: the corners of sort's manual, and our own.
set -eu
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"

check "an offset inside a number" gives '129\n213\n' '213\n129\n' -k1.2,1.2n
check "r on one key, with -s" gives 'b 1\na 2\nc 1\n' 'a 2\nb 1\nc 1\n' -s -k2,2r
check "a plus is no sign" gives '+5\n-1\n1\n' '-1\n+5\n1\n' -n
zeros=$(printf '%0300d' 0)
check "numbers of any length" gives "1${zeros}2\n1${zeros}1\n9$zeros\n" \
	"9$zeros\n1${zeros}1\n1${zeros}2\n" -sn
check "a suffix before the value" gives '1Q\n2R\n3Y\n2000K\n1M\n-1R\n' '-1R\n2000K\n1M\n3Y\n2R\n1Q\n' -h
check "a folded suffix" gives '1g\n2m\n' '2m\n1g\n' -fh
check "words, NaN and infinity" gives 'inf\n1e4000\n-inf\nnan\nx\n1e400\n' \
	'x\nnan\n-inf\n1e400\n1e4000\ninf\n' -g
printf b >first
printf a >second
check "no last newline between files" like_sort first second
listed() {
	printf 'first\0second' | "$psort" --files0-from - >output && printf 'a\nb\n' | cmp - output
}
check "--files0-from" listed

shuffles() {
	cat $dictionary $dictionary >twice
	"$psort" -R --random-source $dictionary twice >shuffled && sort twice >sorted &&
		! cmp -s shuffled sorted && same sorted shuffled &&
		[ "$(uniq shuffled | wc -l)" = "$(uniq sorted | wc -l)" ] &&
		same shuffled -R --random-source $dictionary sorted
}
check "-R groups equal lines, and follows its source" shuffles

printf 'a\nc\nb\n' >unsorted
check "-c names the line" refuses 'unsorted:3: disorder: b' "$psort" -c unsorted
check "disorder is status 1" ends 1 "$psort" -C unsorted
check "trouble is status 2" ends 2 "$psort" -c missing

check "a header" gives 'name\nb\na\n' 'name\na\nb\n' --header
check "two lines of header" gives 'z\ny\nb\na\n' 'z\ny\na\nb\n' --header=2
check "a column by name" gives 'who n\na 10\nb 9\n' 'who n\nb 9\na 10\n' --header -k n:n
check "an unknown name" rejects 'who n\na 1\n' "line 1: the header has no column 'm'" --header -k m
one_header() {
	printf 'z\nc\na\n' >first && printf 'z\nb\n' >second && printf 'z\na\nb\nc\n' >expected &&
		same expected --header first second
}
check "one header for several files" one_header
limited() {
	sort -u "$@" $dictionary | head -n 7 >expected && same expected -u --limit 7 "$@" $dictionary
}
check "a limit" limited -f
check "a limit writes no temporary file" limited -r -S 1M -T .
check "a limit of 0" gives 'h\nb\n' 'h\n' --header --limit 0

check "a missing directory" refuses 'no-such-directory' "$psort" -S 1M -T no-such-directory twice

# shellcheck disable=SC3045 # dash has -n
merges_many() (
	mkdir parts
	sort $dictionary >sorted
	split -n r/60 sorted parts/
	ulimit -n 16
	same sorted -m parts/* && same sorted -m parts/aa parts/* -u --batch-size 2
)
check "-m, with more files than descriptors" merges_many

merges_fifos() {
	mkfifo one two && { seq 2 | timeout 20 tee one two >/dev/null & } &&
		[ "$(timeout 20 "$psort" -m one two | tr -d '\n')" = 1122 ]
}
check "-m, on FIFOs with one writer" merges_fifos

for letter in m b x; do
	head -c 5000000 /dev/zero | tr '\0' $letter && printf 'E\n%s\n' $letter
done >long
check "lines longer than -S" like_sort -S 1M long $dictionary
merges_long() {
	sort long >long.sorted && like_sort -m -S 1M long.sorted sorted long.sorted
}
check "-m, with lines longer than -S" merges_long

localedef -i en_US -f UTF-8 ./en_US.UTF-8
in_english() (
	export LOCPATH="$PWD" LC_ALL=en_US.UTF-8
	"$@"
)
collates() {
	sort "$@" >expected && same expected --locale "$@"
}
check "bytes, whatever the environment says" in_english gives 'a\nB\n' 'B\na\n'
check "--locale" in_english gives 'B\na\n' 'a\nB\n' --locale
check "a word list in a locale" in_english collates -u $dictionary
check "long lines in a locale" in_english collates -u -S 2M long long
check "no thousands after a zero" in_english rejects '"0,125"\n' 'is not a number' --csv -n --locale
named_sort() {
	ln -s "$psort" sort && [ "$(printf 'B\na\n' | ./sort | tr -d '\n')" = aB ]
}
check "under the name sort" in_english named_sort

# A sanitizer's own memory would count too.
# shellcheck disable=SC3045
stays_small() (
	ulimit -n 16
	seq 12000000 | /usr/bin/time -o kib -f %M "$psort" -S 32M -T . -nr | sed -n '1p;$p' >output &&
		printf '12000000\n1\n' | cmp - output && [ "$(cat kib)" -lt $((42 << 10)) ]
)
[ "${2:-none}" != none ] || check "-S bounds the whole process" stays_small
finish
