#!/bin/sh
# host.sh start|kill|silence N: the switches of hostN, for a command under with-hosts.sh.
set -eu
n=$2
log=$CLUSTER/log$n

on_host() {
	nsenter --net="$CLUSTER/net$n" "$@"
}

# await COMMAND...: for up to 30 s.
await() {
	tries=0
	until "$@"; do
		tries=$((tries + 1))
		if [ "$tries" = 3000 ]; then
			cat "$log" >&2
			exit 1
		fi
		sleep 0.01
	done
}

listens() {
	[ -n "$(on_host ss -Hlt)" ]
}

is_dead() {
	[ -z "$(on_host ss -Ht state listening state established)" ]
}

case $1 in
start)
	on_host ip link set eth0 up
	on_host ip address replace "10.0.0.1$n" peer 10.0.0.1 dev eth0
	on_host ip route replace 10.0.0.10 via 10.0.0.1 # which forwards nothing
	listens && exit
	# sshd is the host's first process, so that all the others die with it. It runs as a plain
	# user, and so needs no directory for privilege separation.
	nsenter --net="$CLUSTER/net$n" unshare --pid --kill-child --mount-proc \
		unshare --map-user=1000 --map-group=1000 \
		"$(command -v sshd)" -D -e -f "$CLUSTER/sshd_config" -o "SetEnv HOST=host$n" \
		</dev/null >"$log" 2>&1 &
	echo $! >"$CLUSTER/pid$n"
	await listens
	;;
kill)
	# Its connections are closed, and new ones refused.
	kill -KILL "$(cat "$CLUSTER/pid$n")"
	await is_dead
	;;
silence)
	# Packets still go out to it, and nothing ever comes back.
	on_host ip address flush dev eth0
	;;
*)
	echo "usage: host.sh start|kill|silence N" >&2
	exit 2
	;;
esac
