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
check "hidden names as versions" gives '.bashrc\n.a.b\n.A\n.a1\n.1password\n.0\n' \
	'.0\n.1password\n.A\n.a.b\n.a1\n.bashrc\n' -V
printf b >first
printf a >second
check "no last newline between files" like_sort first second
listed() {
	printf 'first\0second' | "$psort" --files0-from - >output && printf 'a\nb\n' | cmp - output
}
check "--files0-from" listed

# with NAME=VALUE... COMMAND...
with() (
	while case $1 in *=*) ;; *) false ;; esac do
		export "${1?}"
		shift
	done
	"$@"
)
rows='a 2 x\nb 1 z\nc 1 y\n' by_second='b 1 z\nc 1 y\na 2 x\n' by_rest='c 1 y\nb 1 z\na 2 x\n'
echo file >+1
check "+1 -2" gives "$rows" "$by_second" +1 -2
check "+1" gives "$rows" "$by_rest" - +1
check "+1.1nr -1.2, before a -k" gives 'a:x19\nb:y21\nc:z18\n' 'b:y21\nc:z18\na:x19\n' \
	-t: +1.1nr -1.2 -k1,1r
check "a bad end of such a key" rejects '' '+1 -2x: a key ends at' +1 -2x
check "+1 is a file after --" gives '' 'file\n' -- +1
check "+1 is a file to POSIX of 2001" with _POSIX2_VERSION=200112 gives '' 'file\n' +1
check "+1 -2 is a key even then" with _POSIX2_VERSION=200112 gives "$rows" "$by_second" +1 -2
check "but not with POSIXLY_CORRECT" with _POSIX2_VERSION=200112 POSIXLY_CORRECT=1 \
	refuses 'cannot read -2' "$psort" +1 -2
check "-y, with and without a number" gives '' 'b\na\n' -y 100 -y0 -y -r -y first second

writes_late() {
	rm -f late && "$psort" first "$@" second && printf 'a\nb\n' | cmp - late
}
check "POSIXLY_CORRECT: -o after a file" with POSIXLY_CORRECT=1 writes_late -o late
check "POSIXLY_CORRECT: -oFILE after a file" with POSIXLY_CORRECT=1 writes_late -olate
check "POSIXLY_CORRECT: no other option" with POSIXLY_CORRECT=1 \
	refuses 'cannot read -r' "$psort" first -o late -r
check "POSIXLY_CORRECT: nor -o, to POSIX of 2001" with POSIXLY_CORRECT=1 _POSIX2_VERSION=200112 \
	refuses 'cannot read -o' "$psort" first -o late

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
# Long lines that start alike crowd the table of repeats, which then misses some of theirs.
counts_distinct() {
	{ seq -f 'z%g' 2000 && seq -f "$(printf %0300d 0)%g" 20 && seq -f "$(printf %0300d 0)%g" 20; } >input
	sort -u input | head -n 30 >expected && same expected -u --limit 30 input
}
check "a limit counts lines that differ" counts_distinct
keeps_few() {
	sort -r twice | head -n 7 >expected && same expected --limit 7 -r -S 1M -T no-such-directory twice
}
check "a limit writes no temporary file" keeps_few
check "a limit of 0" gives 'h\nb\n' 'h\n' --header --limit 0

check "a missing directory" refuses 'no-such-directory' "$psort" -S 1M -T no-such-directory twice
larger_size() {
	same sorted -S 1M -S 200M -T no-such-directory twice &&
		same sorted -S 200M -S 1M -T no-such-directory twice
}
check "of two -S, the larger" larger_size

# shellcheck disable=SC3045 # dash has -n
merges_many() (
	mkdir parts
	sort $dictionary >sorted
	split -n r/60 sorted parts/
	ulimit -n 16
	same sorted -m parts/* && same sorted -m parts/aa parts/* -u --batch-size 2
)
check "-m, with more files than descriptors" merges_many

mkdir mixed
split -n r/37 shuffled mixed/
# shellcheck disable=SC3045
merges_unsorted() (
	sort -m "$@" mixed/* >expected && ! sort -C "$@" expected && ulimit -n 16 &&
		same expected -m "$@" mixed/*
)
check "-m in passes merges what is not sorted" merges_unsorted
check "-m in many passes, with -u" merges_unsorted --batch-size 2 -fu -k1.1,1.2
# in_passes FIRST SECOND THIRD OUTPUT OPTION...: the first four are formats for printf.
# shellcheck disable=SC2059
in_passes() {
	printf "$1" >first && printf "$2" >second && printf "$3" >third && printf "$4" >expected &&
		shift 4 && same expected -m --batch-size 2 "$@" first second third
}
check "passes, with a header and a limit" in_passes 'h\nd\na\n' 'h\n' 'h\nb\ne\n' 'h\nb\nd\na\n' \
	--header --limit 3
limits_passes() {
	printf 'a\ny\n' >expected && echo a >first &&
		yes | timeout 20 "$psort" -m --batch-size 2 --limit 2 - first /dev/null | cmp - expected
}
check "a limit ends a pass" limits_passes
check "passes over a table" in_passes 'k,n\n"a\nb",10\n' 'k,n\nc,9\n' 'k,n\nd,9\n' \
	'k,n\nc,9\nd,9\n"a\nb",10\n' --csv --header -k n:n
check "passes over records" in_passes '1|b\n' '2|a\n' '3|a\n' '2|a\n3|a\n1|b\n' --format string
check "-m, with standard input twice" gives 'b\na\n' 'b\na\n' -m - -
# shellcheck disable=SC2094
merges_onto_input() {
	cp shuffled grown && "$psort" -m grown >>grown && cat shuffled shuffled | cmp - grown
}
check "-m, onto the end of its input" merges_onto_input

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
	sort long >long.sorted && like_sort -m -S 1M "$@" long.sorted sorted long.sorted
}
check "-m, with lines longer than -S" merges_long
check "and in passes" merges_long --batch-size 2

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

# Texts that differ only in punctuation, case or accents. glibc's strxfrm misplaces some of them.
awk 'BEGIN {
	n = split("1|a|A|e|é|É|e\314\201|ß|ss| |-|_|.|", part, "|")
	for (i = 0; i < n ^ 4; i++) {
		for (j = i * 7919 % n ^ 4 + n ^ 4; j >= n; j = int(j / n))
			printf "%s", part[j % n + 1]
		print ""
	}
}' >near
near_ties_merge() {
	sort near >near.sorted && split -n r/3 near.sorted near.part. &&
		same near.sorted --locale -m --batch-size 2 near.part.* && collates -mu near.part.*
}
near_ties_check() {
	"$psort" --locale -c near.sorted && sort -u near | "$psort" --locale -cu || return
	for pair in '1 A\n1a' '1a\n1 A' 'é\nE' 'E\né' 'a-1\na1' 'a1\na-1'; do
		printf '%b\n' "$pair" >pair
		ends "$(sort -C pair && echo 0 || echo 1)" "$psort" --locale -C pair || return
	done
}
check "near ties" in_english collates near
check "near ties, past memory" in_english collates -S 1M near near
check "near ties, with -u" in_english collates -fu -S 1M near
check "near ties, in two keys" in_english collates -s -t - -k2,2r -k1,1 near
check "near ties, with -m" in_english near_ties_merge
check "near ties, with -c" in_english near_ties_check
near_ties_travel() {
	same near.sorted --locale --transport pipe --workers 2 "$@" near
}
check "near ties, over a transport" in_english near_ties_travel
check "near ties, over a transport and past memory" in_english near_ties_travel -S 1M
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
