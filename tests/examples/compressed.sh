#!/bin/sh
# compressed.sh PSORT: files named .gz, .zst, .xz or .bz2 go through their program.
set -eu
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"
for program in gzip zstd xz bzip2; do
	command -v $program >/dev/null || leave_out "compressed files" "$program is not installed"
done
head -n 30000 $dictionary >words
sort words >sorted
sort words words >doubled

in_place() {
	$program <words >"r.$suffix" && "$psort" -o "r.$suffix" "r.$suffix" 2>said &&
		$program -dc <"r.$suffix" | cmp - sorted && [ ! -s said ]
}
joined() {
	cat "r.$suffix" "r.$suffix" >"two.$suffix" && same doubled "two.$suffix"
}
empty() {
	"$psort" -o "none.$suffix" /dev/null && $program -t <"none.$suffix" &&
		same /dev/null "none.$suffix"
}

# fails MESSAGE OUTPUT COMMAND...: with status 2, and leaves the output as it was.
fails() {
	message=$1 kept=out/$2
	shift 2
	rm -rf out && mkdir out && echo old >"$kept" && ends 2 "$@" -o "$kept" 2>said &&
		grep -qF -e "$message" said && [ "$(cat "$kept")" = old ] && [ "$(echo out/*)" = "$kept" ] &&
		[ "$(find out -type f | wc -l)" = 1 ]
}
cut_short() {
	size=$(wc -c <"r.$suffix")
	for length in 0 1 $((size / 2)) $((size - 1)); do
		head -c $length "r.$suffix" >"cut.$suffix"
		fails "cannot read cut.$suffix: $program failed" kept "$psort" "cut.$suffix" &&
			fails "cannot read cut.$suffix" "kept.$suffix" "$psort" -m sorted "cut.$suffix" &&
			ends 2 "$psort" -c "cut.$suffix" || return
	done
}
not_compressed() {
	cp words "plain.$suffix" && fails "cannot read plain.$suffix" kept "$psort" "plain.$suffix"
}
missing() {
	fails "$program did not start" kept env PATH=/nowhere "$psort" "r.$suffix" &&
		fails "$program did not start" "kept.$suffix" env PATH=/nowhere "$psort" words
}
too_large() (
	ulimit -f 8
	fails "cannot write out/kept.$suffix: $program" "kept.$suffix" "$psort" words
)
for kind in gzip:gz zstd:zst xz:xz bzip2:bz2; do
	program=${kind%:*} suffix=${kind#*:}
	check "$program: in place" in_place
	check "$program: two files joined" joined
	check "$program: no lines" empty
	check "$program: a file that is cut short" cut_short
	check "$program: a file that is not compressed" not_compressed
	check "$program: the program is missing" missing
	check "$program: the output cannot be written" too_large
done

merged() {
	"$psort" -m -o m.xz r.gz r.zst && xz -dc m.xz | cmp - doubled &&
		"$psort" -mu -o m.xz m.xz r.bz2 sorted && xz -dc m.xz | cmp - sorted
}
check "-m, from and to several kinds" merged
head -n 3 sorted >three
check "-m that stops early" same three -mu --limit 3 r.gz r.xz

checked() {
	"$psort" -c r.gz && refuses 'two.gz:30001: disorder' "$psort" -c two.gz
}
check "-c" checked

table() {
	printf 'n,w\n10,a\n9,b\n' | gzip >t.csv.gz && printf 'n,w\n9,b\n10,a\n' >expected &&
		same expected --csv --header -k n:n t.csv.gz
}
check "a table" table

# shellcheck disable=SC2016 # no shell may expand this name
odd_names() {
	odd='$(touch ran); "a b'\''.gz'
	cp r.gz ./-d.gz && cp r.gz "$odd" && "$psort" -o -f.gz -- -d.gz "$odd" &&
		gzip -dc <./-f.gz | cmp - doubled && [ ! -e ran ]
}
check "names that look like options or commands" odd_names

other_names() {
	mkdir d.gz && cp words d.gz/gz && "$psort" -o r.gz.txt d.gz/gz && cmp r.gz.txt sorted
}
check "only the end of the name counts" other_names

linked() {
	gzip <words >a.gz && ln a.gz b.gz && "$psort" -o a.gz a.gz && gzip -dc <b.gz | cmp - sorted
}
check "a file with two links" linked

as_sort() {
	ln -s "$psort" sort && ./sort -o text.gz words && cmp text.gz sorted && ./sort -c text.gz
}
check "not under the name sort" as_sort

# pretend LINE: in the directory bin, gzip is this script.
pretend() {
	mkdir -p bin && printf '#!/bin/sh\n%s\n' "$1" >bin/gzip && chmod +x bin/gzip
}
# shellcheck disable=SC2016 # for the script
broken() {
	set -- env PATH="$PWD/bin:$PATH" "$psort"
	pretend 'echo a; kill -s KILL $$' && fails 'gzip ended by a signal' kept "$@" r.gz &&
		pretend 'exit 3' && fails 'gzip failed: status 3' kept.gz "$@" words &&
		pretend 'cat; exit 3' && fails 'gzip failed: status 3' kept.gz "$@" words &&
		pretend 'exit 0' && fails 'gzip ended before its input did' kept.gz "$@" $dictionary
}
check "a program that fails" broken

ignoring() {
	set -- env --ignore-signal=CHLD,PIPE "$psort"
	"$@" r.gz | cmp - sorted && fails 'gzip failed' kept "$@" cut.gz
}
check "with SIGCHLD ignored" ignoring

# When psort opens the last input, a FIFO, it has read all others.
# shellcheck disable=SC3045 # dash and bash have ulimit -n
many() (
	seq 3 | gzip >small.gz && mkfifo last && : >children
	{ yes small.gz | head -n 1500 && echo last; } | tr '\n' '\0' >list
	(ulimit -n 32 && exec "$psort" --files0-from list -o counted) &
	{ grep -ls "^PPid:.$!\$" /proc/[0-9]*/status >children || :; } >last
	wait $! && [ ! -s children ] && [ "$(uniq -c counted | xargs)" = '1500 1 1500 2 1500 3' ]
)
check "many inputs leave no descriptor and no child" many

# shellcheck disable=SC3045
many_merged() (
	yes small.gz | head -n 100 | tr '\n' '\0' >list
	(ulimit -n 32 && exec "$psort" -m --files0-from list -o counted.gz) &&
		[ "$(gzip -dc counted.gz | uniq -c | xargs)" = '100 1 100 2 100 3' ]
)
check "-m with more inputs than descriptors" many_merged
finish
