#!/bin/bash
# mpi.sh PSORT PSORT_MPI METER [SHAPE...]: psort-mpi on hosts that are network namespaces of this
# run's own, against one psort with the budget of one rank, and one with that of all. METER is
# built from mpi_meter.c. It needs Open MPI, and fails if the outputs differ.
#
# RANKS (4), BUDGET_MIB (8) and TIMES (10) make the input TIMES the budgets together. The ranks talk
# by TCP, and each has a tmpfs for its temporary files, as psort has. Times are the median of RUNS (3).
set -euo pipefail
export LC_ALL=C
PATH=$PATH:/usr/sbin:/sbin

case ${1:-} in
--login) # HOST WORD...: mpirun calls this in place of ssh.
	exec nsenter --net="$HOSTS/$2.net" unshare --uts sh -c "hostname $2; ${*:3}"
	;;
--inside) shift ;;
*)
	HOSTS=$(mktemp -d)
	export HOSTS
	trap 'rm -rf "$HOSTS"' EXIT
	unshare --map-root-user --net --uts --mount --pid --kill-child --mount-proc "$0" --inside "$@"
	exit
	;;
esac

self=$(realpath "$0") psort=$(realpath "$1") psort_mpi=$(realpath "$2") meter=$(realpath "$3")
shift 3
[ $# -gt 0 ] || set -- random equal skewed sorted one-rank short
ranks=${RANKS:-4} budget_mib=${BUDGET_MIB:-8} runs=${RUNS:-3}
bytes=$((ranks * budget_mib * ${TIMES:-10} << 20))
mapfile -t numbers < <(seq 0 $((ranks - 1)))
cd "$HOSTS"

make_hosts() {
	hostname head
	ip link set lo up
	ip link add switch up type bridge
	ip address add 10.0.0.1/24 dev switch
	printf '127.0.0.1 localhost\n10.0.0.1 head\n' >names
	mkdir head.disk
	mount -t tmpfs none head.disk
	for n in "${numbers[@]}"; do
		mkdir "host$n.disk"
		mount -t tmpfs none "host$n.disk"
		touch "host$n.net"
		unshare --net="host$n.net" ip link set lo up
		ip link add "to$n" up master switch type veth peer name eth0 netns "$HOSTS/host$n.net"
		nsenter --net="host$n.net" ip address add "10.0.0.$((n + 10))/24" dev eth0
		nsenter --net="host$n.net" ip link set eth0 up
		echo "10.0.0.$((n + 10)) host$n" >>names
	done
	mount --bind names /etc/hosts
	printf '#!/bin/sh\nexec "%s" --login "$@"\n' "$self" >login
	# shellcheck disable=SC2016 # for the rank's shell
	printf '#!/bin/sh\nexport METER_DISK="$HOSTS/$(hostname).disk" METER_REPORT="$HOSTS/report"
		LD_PRELOAD="%s" exec "%s" -T "$METER_DISK" "$@"\n' "$meter" "$psort_mpi" >rank
	chmod +x login rank
}

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_plm_rsh_agent=$HOSTS/login OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_rtc=^hwloc
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_hwloc_base_binding_policy=none

# Lines of 100 bytes: a key of 10, and a rest that is noise. Short lines are a key of 15 alone.
make_input() {
	local width=99 lines

	[ "$1" != short ] || width=15
	lines=$((bytes / (width + 1)))
	head -c $((lines * width * 3 / 4)) /dev/urandom | base64 -w $width |
		case $1 in
		equal) cut -c 11- | sed 's/^/0000000000/' ;;
		skewed) awk '{ printf "%010d%s\n", 1 / (rand() + 1e-9), substr($0, 11) }' ;;
		sorted) "$psort" ;;
		*) cat ;;
		esac >input
}

bytes_sent() {
	awk '$1 ~ /^to[0-9]+:/ { sum += $2 } END { printf "%.0f\n", sum }' /proc/net/dev
}

on_hosts() {
	rm -f report part.*
	"${PSORT_MPIRUN:-mpirun}" -n "$ranks" -host "$(seq -s , -f host%g 0 $((ranks - 1)))" \
		"$HOSTS/rank" -S "${budget_mib}M" -o 'part.{rank}' "$@" </dev/null
}

median() {
	sort -n | sed -n "$(((runs + 1) / 2))p"
}

# alone MIB OPTION...: prints psort's CPU time.
alone() {
	local TIMEFORMAT='%U %S'

	rm -f expected
	{ { time "$psort" -S "$1M" -T head.disk "${@:2}" -o expected input 2>&3; } 2>&1 |
		awk '{ print $1 + $2 }'; } 3>&2
}

measure() {
	local shape=$1 input=input options=(-s '-k1.1,1.10') sent most_in=0 most_out

	[ "$shape" != short ] || options=()
	make_input "$shape"
	if [ "$shape" = one-rank ]; then
		input='input.{rank}' most_in=$bytes
		touch "${numbers[@]/#/input.}"
		ln -f input input.0
	fi
	rm -f ./*.times
	for _ in $(seq "$runs"); do
		alone "$budget_mib" "${options[@]}" >>small.times
		alone $((ranks * budget_mib)) "${options[@]}" >>large.times
		sent=$(bytes_sent)
		on_hosts "${options[@]}" "$input"
		sent=$(($(bytes_sent) - sent))
		awk '{ all += $1; waits += $2 } END { print all - waits, all }' report >>group.times
	done
	printf '%s\0' part.* | sort -zV | xargs -0 cat | cmp - expected
	most_out=$(stat -c %s part.* | sort -n | tail -n 1)
	awk -v shape="$shape" -v ranks="$ranks" -v bytes="$(stat -c %s input)" -v sent="$sent" \
		-v most_in="$most_in" -v most_out="$most_out" -v idle="$idle_bytes" \
		-v small="$(median <small.times)" -v large="$(median <large.times)" \
		-v group="$(median <group.times)" '
		function max(a, b) { return a + 0 > b + 0 ? a : b }
		{ memory = max(memory, $3); disk = max(disk, $4); messages = max(messages, $5) }
		END {
			split(group, cpu, " ")
			printf "| %s | %.2f | %.2f | %.1f | %.2f | %d | %.2f | %.2f | %.2f | %.2f |\n", shape,
				most_out * ranks / bytes, sent / bytes, (memory - idle) / 2^20,
				disk / max(most_in, most_out), messages, cpu[1], cpu[2] - cpu[1],
				cpu[1] / small, cpu[1] / large
		}' report
	rm -f input.*
}

make_hosts
# What MPI and the program take, with next to nothing to sort.
seq 1000 >input
on_hosts input
idle_bytes=$(cut -d ' ' -f 3 report | sort -n | tail -n 1)

echo "$ranks ranks with -S ${budget_mib}M, $((bytes >> 20)) MiB; an idle rank has $((idle_bytes >> 20)) MiB"
echo "| Input | Share | Network | Memory, MiB | Disk | Messages | CPU, s | Waits, s" \
	"| CPU / \`-S ${budget_mib}M\` | CPU / \`-S $((ranks * budget_mib))M\` |"
echo '|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|'
for shape; do
	measure "$shape"
done
