#!/bin/bash
# command.sh PSORT [LINES]: the psort command against GNU sort, with the same memory and threads.
# Each time is the best of three. One more run gives the peaks of memory and of temporary files, as
# parts of the input's size, and an output that must be sort's. It needs Linux's /proc.
set -euo pipefail
psort=$(realpath "$1")
lines=${2:-3000000}
scratch=$(mktemp -d /var/tmp/psort-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir spill
localedef -i en_US -f UTF-8 ./en_US.UTF-8
export LC_ALL=C LOCPATH=$scratch

awk -v lines="$lines" '{ word[NR] = $0 } END {
	srand(1)
	for (i = 0; i < lines; i++) {
		printf "%s\t%s\t%.2f\t%d\n", word[1 + int(rand() * 200) * int(NR / 200)],
			word[1 + int(rand() * NR)], rand() * 1000, rand() * 1e9 >"table"
		for (j = 0; j < 4; j++)
			print word[1 + int(NR ^ rand()) * 7919 % NR] >"words"
	}
}' /usr/share/dict/american-english
sort table | split -n r/8 - shard.

best_ms() {
	local best=0 start took
	for _ in 1 2 3; do
		start=${EPOCHREALTIME//[.,]/}
		"$@" >/dev/null
		took=$((${EPOCHREALTIME//[.,]/} - start))
		best=$((best && best < took ? best : took))
	done
	echo $((best / 1000 + 1))
}

# Prints the peak bytes of memory and of temporary files, and leaves the output in "output".
peaks() {
	local disk=0 now pid
	# shellcheck disable=SC2016 # for that shell
	/usr/bin/time -o kib -f %M sh -c 'echo $$ >pid; exec "$@"' sh "$@" >output &
	while kill -0 $! 2>/dev/null; do
		pid=$(cat pid 2>/dev/null) || continue
		# A file may go while it is looked at. Those of psort have no names.
		now=$({ find -L spill -type f -printf '%b\n' &&
			find "/proc/$pid/fd" -lname "$scratch/spill/*(deleted)" -exec stat -Lc %b {} +
		} 2>/dev/null | awk '{ sum += $1 } END { printf "%d", sum }') || true
		disk=$((now > disk ? now : disk))
	done
	wait $!
	echo $(($(cat kib) * 1024)) $((disk * 512))
}

piped() {
	"${@:2}" | $1
}

# race LOCALE INPUTS ARGUMENTS [PSORT'S OWN, WHAT FOLLOWS SORT]
# shellcheck disable=SC2086,SC2206 # the arguments are to be split
race() {
	local common=(--parallel="$(nproc)" -T spill $3 $2) ours theirs our_ms their_ms room
	ours=(env LC_ALL="$1" "$psort" --locale ${4:-} "${common[@]}")
	theirs=(env LC_ALL="$1" sort "${common[@]}")
	room=$(peaks "${theirs[@]}")
	${5:-cat} <output >expected
	room+=" $(peaks "${ours[@]}")"
	cmp output expected
	our_ms=$(best_ms "${ours[@]}")
	their_ms=$(best_ms ${5:+piped "$5"} "${theirs[@]}")
	echo "$our_ms $their_ms $room $(cat $2 | wc -c)" | awk -v name="$3${4:+ $4}" -v locale="$1" '{
		printf "| `%s` | %s | %d | %.1f | %.2f (%.2f) | %.2f (%.2f) |\n",
			name, locale, $1, $2 / $1, $5 / $7, $3 / $7, $6 / $7, $4 / $7 }'
}

echo '| arguments | locale | ms | times as fast | memory (sort) | disk (sort) |'
echo '|---|---|--:|--:|--:|--:|'
race C table '-S 2G'
race C table '-S 2G -k1,1 -k3,3nr'
race C table '-S 2G -k4,4n'
race en_US.UTF-8 table '-S 2G -k2,2'
race C words '-S 2G -u'
race C words '-S 2G' --count 'uniq -c'
race C table '-S 2G -k3,3nr' '--limit 10' 'sed -n 1,10p'
race C 'shard.*' '-S 2G -m'
race C table '-S 16M'
race C table '-S 16M -k1,1 -k3,3nr'
race C table '-S 2M'
race C table '-S 16M --compress-program=gzip'
