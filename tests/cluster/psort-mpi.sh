#!/bin/sh
# psort-mpi.sh PSORT_MPI PSORT: psort-mpi against psort and GNU sort. Runs under with-mpi.sh.
# shellcheck disable=SC2016 # some scripts are for the shell of each rank
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
program=$(realpath "$1")
psort=$(realpath "$2")
mkdir "$TMPDIR/work"
cd "$TMPDIR/work"
export LC_ALL=C

# run RANKS ARGUMENT...
run() {
	ranks=$1
	shift
	timeout 60 mpirun -n "$ranks" "$program" "$@" </dev/null
}

# wrapped RANKS SCRIPT ARGUMENT...: the script starts each rank. It has $rank, and the command in $@.
wrapped() {
	ranks=$1 script=$2
	shift 2
	timeout 60 mpirun -n "$ranks" sh -c 'rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; '"$script" \
		sh "$program" "$@" </dev/null
}

# Our messages, without what only psort-mpi says.
messages() {
	sed -n '/^psort-mpi: ranks: /d; s/^psort\(-mpi\)\{0,1\}: \(rank [0-9]*: \)\{0,1\}//p' "$1" | sort
}

# agrees_on STATUS RANKS ARGUMENT...: with psort, also in standard output, the file out and messages.
agrees_on() {
	status=$1 ranks=$2 ours=0 theirs=0
	shift 2
	echo old >out
	"$psort" "$@" >expected 2>said </dev/null || theirs=$?
	cat out >>expected
	messages said >>expected
	echo old >out
	run "$ranks" "$@" >got 2>said || ours=$?
	cat said
	cat out >>got
	messages said >>got
	[ $ours = "$status" ] && [ $theirs = "$status" ] && cmp got expected
}

agrees() {
	agrees_on 0 "$@"
}

# as_sort RANKS ARGUMENT...
as_sort() {
	ranks=$1
	shift
	run "$ranks" -o out "$@" && sort "$@" | cmp - out
}

# fails TEXT COMMAND...: with status 2 and one message, and leaves the folder "safe" as it was.
fails() {
	text=$1 status=0
	shift
	"$@" 2>said || status=$?
	cat said
	[ $status = 2 ] && [ "$(grep -c '^psort-mpi: ' said)" = 1 ] && grep -qF -e "$text" said &&
		is_safe
}

# A guard may take a moment to remove a draft.
is_safe() {
	for _ in $(seq 50); do
		[ "$(ls -A safe)" = out.0 ] && [ "$(cat safe/out.0)" = old ] && return
		sleep 0.1
	done
	ls -lA safe
	return 1
}

mkdir safe
echo old >safe/out.0
{
	printf 'b\r\nb\n\n\na\000\na\na\000b\n\377\n%0300000d\n' 7
	seq 20000 | rev
	printf 'no newline'
} >mixed
seq 150000 | awk '{ print $1 * 7919 % 1009, $1 }' >ties
head -n 3000 ties >few
sed -n '3001,5000p' ties | gzip >more.gz
printf 'b\na' >short
: >empty
awk 'BEGIN {
	print "# made up"
	print "id;price;day;note"
	for (i = 1; i <= 30000; i++)
		printf "%d;%s;%d/%d/2024;%s\n", i, i == 20000 || i == 29000 ? "ask" : i * 31 % 97 ",5",
			i % 12 + 1, i == 25000 ? 13 : i % 11 + 1, i % 3 ? "5\" disk" : "\"a;\n\"\"b\"\"\""
}' >sales.csv

for n in 1 3 4; do
	check "CRLF, NULs, empty and long lines on $n ranks" as_sort "$n" mixed
done
check "ties keep their order past the budget" as_sort 4 -S 1M -s -k 1,1n ties few
check "-u across ranks" as_sort 3 -u -k 1,1 ties
check "fewer bytes than ranks, and empty files" as_sort 4 empty short empty
check "-z" as_sort 3 -z mixed
check "-m of files that are not sorted" as_sort 3 -m -k 1,1 few ties few
check "-m -u of such files" as_sort 4 -m -u -k 1,1n few few ties
check "standard output, with --limit" agrees 4 --limit=100000 -s -k 1,1 ties
check "--limit in a file" agrees 4 --limit=50000 -o out ties
check "--count, in turn" agrees 3 --count -k 1,1 -o out ties
check "ties among plain and compressed files" agrees 4 -s -k 1,1 few more.gz few more.gz
check "one header, and a warning for each other" agrees 4 --header=2 -o out empty more.gz few few
printf '# late\n' | cat - few >commented
check "comments of a later file" agrees 3 --comment='#' few more.gz commented commented
printf 'x 2024\n1 b\n2 a\n3 c\n4 0\n' >years
check "a position that the header makes a name" agrees 3 --header -k 2024 years
printf 'few\000more.gz\000short' >list
check "--files0-from" agrees 3 -s -k 1,1 --files0-from=list
check "-R with a given seed" agrees 3 -R --random-source=ties few
check "-c" agrees_on 1 3 -c few
check "--version" agrees 3 --version
seq 900 | awk '{ print $1 "|" $1 * 7 % 31 }' >records
printf '\004' | cat records - >ended
check "--format=string" agrees 3 --format=string -o out ended records records
seq 900 | awk '{ printf "@%04d%-27s", $1, 10 + $1 * 7 % 31 }' | tr ' @' '\000\002' >buffer
check "--format=buffer" agrees 3 --format=buffer -o out buffer buffer buffer

check "kinds, --debug and the first misfit" agrees 4 --debug --csv -k price:r -k day -o out sales.csv
check "a table's --count, of two files" agrees 3 --count -k note sales.csv sales.csv
sed '40s|/[0-9]*/|/1/|; 40s|;[0-9]*/|;14/|' sales.csv >clash.csv
check "a verdict on cells of two ranks" agrees_on 2 4 --csv -k day -o out clash.csv
sed '/^\(14000\|26000\);/s/$/;1;2/' sales.csv >bad.csv
check "the first bad record, and its line" agrees_on 2 4 --csv -k id -o out bad.csv
awk 'BEGIN {
	print "n\ttext"
	for (i = 900; i; i--)
		print i "\t" (i < 400 && i % 2 ? "\"" i "\n\n\n\n" i "\"" : i % 7 ? "5\" disk" : "\"a\"")
}' >tabbed
check "tabs, with quotes where needed" agrees 4 --csv -k n tabbed
check "--tsv" agrees 3 --tsv -k 2 tabbed

# Each rank's length is one byte more than two knots, so three cuts fall on neighbouring bytes of a
# knot. The first line moves them on. The warning about the last shows that lines are counted.
printf '1,"a\n2,""\n", "\n,"\r\n3,5" x,"\n"""\n' >knot
every_cut() {
	size=$(wc -c <knot)
	for shift in $(seq 0 3 "$size"); do
		{
			printf '0,%0*d\n' $((shift + 1)) 0
			cat knot knot knot knot knot knot
			printf 'x,%0*d\n' $((2 * size - shift - 3)) 0
		} | sed '1s/$/,/; $s/0$//' >knots.csv
		[ "$(wc -c <knots.csv)" = $((8 * size + 4)) ] &&
			agrees 4 --csv --header=0 -k 1n -k 3,3r knots.csv && grep -q 'line 38: ' said || return
	done
}
check "quoted newlines and stray quotes at every cut" every_cut

one_seed() {
	run 4 -R few few few few >got && [ "$(uniq got | wc -l)" = 3000 ] && ! sort -C got
}
check "-R has one seed" one_seed

from_pipe() {
	sed -n '7001,9000p' ties >piped
	timeout 60 mpirun -n 3 "$program" -s -k 1,1 few - ties <piped >got &&
		sort -s -k 1,1 few piped ties | cmp - got
}
check "standard input among files" from_pipe

in_place() {
	cp ties own && run 3 -o own own && sort ties | cmp - own
}
check "-o may be an input" in_place

compressed() {
	run 3 -S 1M --compress-program=gzip -o out.gz ties && sort ties >expected &&
		gzip -dc out.gz | cmp - expected
}
check "compressed output and temporary files" compressed

parts() {
	: | gzip >in.0.gz
	head -n 102 sales.csv | gzip >in.1.gz
	gzip <sales.csv >in.2.gz
	"$psort" --csv -k day in.?.gz >expected &&
		run 3 --csv -k day -o 'part.{rank}' 'in.{rank}.gz' && cat part.? | cmp - expected &&
		grep -c '^[0-9]' part.? | awk -F : '$2 > 11000 { exit 1 }'
}
check "{rank}: the preview goes through the ranks, and the parts join" parts

leftover() {
	run 2 -o 'part.{rank}' short 2>said && [ "$(grep -c 'part.2 is not from this run' said)" = 1 ]
}
check "a part of an earlier run is pointed out" leftover

# Linux adds the bytes that a child has read to its parent's count.
reads_own_part() {
	yes "$(printf %0999d 7)" | head -n 16000 >big
	wrapped 4 '"$@" && grep rchar /proc/$$/io' -o out big >counts &&
		awk '{ print } $2 >= 4e6 && $2 < 8e6 { good++ } END { exit good != 4 }' counts
}
check "each rank reads its own quarter" reads_own_part

shares_machine() {
	run 1 --debug short 2>alone >got && run 2 --debug short 2>two >got &&
		run 4 --debug short 2>four >got || return
	cat alone two four | awk '/ranks: / { print; threads[$3 + 0] = $9; budget[$3 + 0] = $12 }
		END { exit threads[4] != int((threads[1] + 3) / 4) || budget[4] != int(budget[2] / 2) }'
}
check "ranks share the machine's cores and memory" shares_machine

check "a mistake that all ranks meet" fails "rank 0: -S takes" run 4 -S x few
check "a part that is missing" fails "rank 3: cannot read in.3.gz" run 4 -o safe/out.0 'in.{rank}.gz'
check "a name between parts" fails "stands between" run 1 'in.{rank}.gz' few 'in.{rank}.gz'
mkdir elsewhere
cp short elsewhere/few
check "ranks that see different files" fails "rank 1: few is not the file" \
	wrapped 2 '[ "$rank" = 0 ] || cd elsewhere; exec "$@"' few
check "a temporary folder that one rank lacks" fails "rank 2: " \
	wrapped 3 '[ "$rank" = 2 ] && exec "$@" -T absent; exec "$@"' -S 1M -o safe/out.0 ties ties
ln -s safe/out.0 full.0
ln -s safe/out.1 full.1
ln -s /dev/full full.2
check "no part is replaced if one disk is full" fails "rank 2: cannot write full.2: No space" \
	run 3 -o 'full.{rank}' few
mkfifo stuck.0
echo text >stuck.1.gz
ln -s stuck.0 stuck.0.gz
check "a rank that waits for its input ends too" fails "rank 1: cannot read stuck.1.gz" \
	run 2 -o safe/out.0 'stuck.{rank}.gz'

# In a user namespace of its own, a rank cannot see rank 0's descriptors, as on another machine.
# MPICH's own transport must then do without them too.
export UCX_POSIX_USE_PROC_LINK=n
apart='echo $$ >"pid.$rank"; [ "$rank" = 0 ] && exec "$@"; exec unshare -c "$@"'

# While rank 1 has its turn to write, its compressor lists the folder and kills a rank.
mkdir bin
cat >bin/gzip <<'END'
#!/bin/sh
[ $PPID = "$(cat pid.1)" ] || exec cat
ls -A safe >listed
kill -KILL "$(cat "pid.$VICTIM")"
exec cat
END
chmod +x bin/gzip
ln -s safe/out.0 link.gz

# kills RANK SCRIPT FILES_MEANWHILE
kills() {
	rm -f listed
	! wrapped 3 'export PATH="$PWD/bin:$PATH" VICTIM='"$1; $2" -o link.gz ties &&
		[ "$(wc -l <listed)" = "$3" ] && is_safe
}

by_name() {
	wrapped 3 "$apart" -o out ties && sort ties | cmp - out && [ "$(echo .psort*)" = '.psort*' ]
}

# The other ranks lack the output's folder too.
through_first() {
	cp ties elsewhere && mkdir -p only &&
		wrapped 3 '[ "$rank" = 0 ] || cd elsewhere; '"$apart" -o only/out ties &&
		sort ties | cmp - only/out && [ "$(ls -A only)" = out ]
}

check "a killed rank leaves nothing" kills 2 'echo $$ >"pid.$rank"; exec "$@"' 1
if unshare -c true; then
	check "other machines write to the draft by its name" by_name
	check "or else through rank 0" through_first
	check "the name goes if rank 0 is killed" kills 0 "$apart" 2
	check "and if another is" kills 1 "$apart" 2
else
	check "ranks on other machines # SKIP there are no user namespaces" true
fi
finish
