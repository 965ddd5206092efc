#!/bin/sh
# programs.sh DIRECTORY: the short examples, the demo and the timeline, as built there.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
built=$(realpath "$1")
make_scratch
cd "$scratch"

# prints 'LINE;LINE;' COMMAND...
prints() {
	expected=$1
	shift
	"$@" >output && cat output && [ "$(tr '\n' ';' <output)" = "$expected" ]
}

check first prints '8849 Everest;5895 Kilimanjaro;3776 Fuji;' "$built/first"
check structs prints \
	'dairy 4.50 Brie;dairy 0.95 milk;fruit 3.00 figs;fruit 1.20 apples;fruit 1.20 Pears;' \
	"$built/structs"
check columns prints 'Mars;Earth;Venus;Mercury;Kepler-22b;' "$built/columns"
check host prints \
	'64 MiB: the median is 499999, 0 bytes still held;1 MiB: out of memory, 0 bytes still held;' \
	"$built/host"
check mqueue prints 'apple;fig;pear;' "$built/mqueue/mqueue" pear apple fig
check computed prints 'README;scan9.pdf;scan10.PDF;notes.txt;' \
	"$built/computed" scan10.PDF notes.txt scan9.pdf README
check "collate in C" prints 'Birne;Zebra;apfel;' env LC_ALL=C "$built/collate" Zebra apfel Birne

in_german() {
	localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 &&
		prints 'apfel;Äpfel;Birne;Zebra;' env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8 \
			"$built/collate" Zebra Äpfel apfel Birne
}
check "collate in German" in_german

bigsort() {
	awk 'BEGIN { for (i = 0; i < 30000; i++) printf "%010d%089d\n", i * 7919 % 997, 30000 - i }' >records &&
		"$built/bigsort" 1 <records >output && LC_ALL=C sort -s -k1.1,1.10 records | cmp - output
}
check bigsort bigsort
check "bigsort of half a record" refuses 'inside a record' sh -c "echo x | '$built/bigsort' 1"

# The groups take several times the budget, so without a directory it fails.
groups_of_three_files() {
	for file in 1 2 3; do
		awk -v f=$file 'BEGIN { for (i = 0; i < 60000; i++) print i % 97, "name" i * 7919 * f % 70001 }' >sales$file
	done
	awk '{ sum[$2] += $1; count[$2]++ } END { for (name in sum) print sum[name], count[name], name }' sales? |
		LC_ALL=C sort -k3 >expected && "$built/groups" 1 sales? >output && cmp expected output
}
check groups groups_of_three_files
check "groups spills" refuses /no/such/directory env TMPDIR=/no/such/directory "$built/groups" 1 sales1 sales2
check "groups of a bad line" refuses 'not an amount' sh -c "echo x | '$built/groups' 1 /dev/stdin"

demo() {
	"$built/demo" 20000 >output && [ "$(grep -c 'same bytes' output)" = 9 ]
}
check demo demo

# timeline TEXT PHASE OPTION...: the picture has the text, and the trace places every row.
timeline() {
	text=$1
	phase=$2
	shift 2
	"$built/timeline/psort-timeline" --rows 40000 --workers 2 --trace trace.json "$@" >picture.svg &&
		xmllint --noout picture.svg && grep -q ">$text<" picture.svg &&
		jq -e --arg phase "$phase" '.traceEvents | any(.name == $phase) and
			(map(select(.name == "place" and .pid == 2).args.rows) | add == 40000)' trace.json
}
check "a timeline of threads" timeline 'one thread' sort
check "a timeline of workers" timeline 'worker 0' 'worker sorts' --transport shm --codec string
check "a timeline of no transport" refuses "cannot be '<b>'" \
	"$built/timeline/psort-timeline" --transport '<b>'
finish
