#!/bin/sh
# with-hosts.sh COMMAND...: runs a command on "driver", a machine that can log in to host1, host2
# and host3 with ssh -F "$CLUSTER/ssh_config". All four are namespaces of this run's own, which need
# no privilege and reach no network. Their users, keys and processes end with the command.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/support/tap.sh
. "$here/../support/tap.sh"
PATH=$PATH:/usr/sbin:/sbin

isolated() {
	unshare --map-root-user --net --uts --mount --pid --kill-child --mount-proc "$@"
}

if [ "${1:-}" != --inside ]; then
	for tool in sshd ssh ssh-keygen ip unshare nsenter hostname; do
		command -v "$tool" >/dev/null || leave_out "workers over ssh" "$tool is not installed"
	done
	why=$(isolated sh -c 'ip link add type veth && unshare --map-user=1 true' 2>&1) ||
		leave_out "workers over ssh" "no namespaces to make hosts of ($why)"
	# In /tmp, since sshd's configuration cannot name every path that TMPDIR may hold.
	CLUSTER=$(mktemp -d /tmp/psort-cluster.XXXXXX)
	export CLUSTER
	trap 'rm -rf "$CLUSTER"' EXIT
	trap 'exit 1' HUP INT TERM
	isolated "$0" --inside "$@"
	exit
fi
shift

ln -s "$here/host.sh" "$CLUSTER/host"
ln -s "$PSORT_WORKER" "$CLUSTER/psort-worker"
ssh-keygen -q -t ed25519 -N '' -f "$CLUSTER/host_key"
ssh-keygen -q -t ed25519 -N '' -f "$CLUSTER/user_key"
echo "[host?]:2222 $(cat "$CLUSTER/host_key.pub")" >"$CLUSTER/known_hosts"
echo 'This notice goes to stderr, where it harms nothing.' >"$CLUSTER/notice"

cat >"$CLUSTER/passwd" <<END
root:x:0:0::$CLUSTER:/bin/sh
sorter:x:1000:1000::$CLUSTER:/bin/sh
chatty:x:1000:1000::$CLUSTER:/bin/sh
sshd:x:1001:1001::/:/bin/false
END
cat >"$CLUSTER/hosts" <<END
127.0.0.1 localhost
10.0.0.10 two-faced
10.0.0.1 driver two-faced
10.0.0.11 host1 impostor
10.0.0.12 host2
10.0.0.13 host3
END
cat >"$CLUSTER/sshd_config" <<END
HostKey $CLUSTER/host_key
AuthorizedKeysFile $CLUSTER/user_key.pub
AuthenticationMethods publickey
Banner $CLUSTER/notice
ListenAddress 0.0.0.0:2222
PidFile none
StrictModes no
Match User chatty
	ForceCommand echo; echo Welcome to the cluster; eval "\$SSH_ORIGINAL_COMMAND"
END
# The default key exchange takes far longer, and has no bearing on what follows it.
cat >"$CLUSTER/ssh_config" <<END
User sorter
Port 2222
IdentityFile $CLUSTER/user_key
IdentityAgent none
UserKnownHostsFile $CLUSTER/known_hosts
GlobalKnownHostsFile none
KexAlgorithms curve25519-sha256
END

mount --bind "$CLUSTER/passwd" /etc/passwd
mount --bind "$CLUSTER/hosts" /etc/hosts
hostname driver
ip link set lo up
for n in 1 2 3; do
	touch "$CLUSTER/net$n"
	unshare --net="$CLUSTER/net$n" ip link set lo up
	ip link add "to$n" up type veth peer name eth0 netns "$CLUSTER/net$n"
	ip address add 10.0.0.1 peer "10.0.0.1$n" dev "to$n"
	"$CLUSTER/host" start "$n"
done
"$@"
