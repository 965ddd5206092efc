#!/bin/sh
# psort-ssh.sh PROGRAM: the psort command's options for other hosts. Runs under with-hosts.sh.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
program=$(realpath "$1")
cd "$CLUSTER"

# over_ssh HOSTS REMOTE_COMMAND OPTION...
over_ssh() {
	hosts=$1
	remote=$2
	shift 2
	"$program" --hosts "$hosts" --worker-arg ssh --worker-arg -F --worker-arg ssh_config \
		--worker-arg -T --worker-arg -oBatchMode=yes --worker-arg '{host}' \
		--worker-arg "$remote" "$@" input
}

sorts() {
	rm -f ran-on-*
	# shellcheck disable=SC2016 # for the remote shell
	over_ssh host1,host3 'touch ran-on-$HOST && exec ./psort-worker' "$@" >output &&
		cmp output expected && [ "$(echo ran-on-*)" = 'ran-on-host1 ran-on-host3' ]
}

seq 50000 | rev >input
LC_ALL=C sort input >expected

check "through ssh" sorts --transport pipe
check "with workers that dial back" sorts --transport socket --address driver:0

# The hosts keep the file that they started with.
as_on_debian() {
	sed 's/^10.0.0.1 driver/127.0.1.1 driver/' hosts >debian_hosts &&
		mount --bind debian_hosts /etc/hosts && sorts --transport socket --address driver:0
}
check "with a driver whose name is a loopback address to itself" as_on_debian
check "a refused login" refuses "Permission denied" \
	over_ssh host1,stranger@host2 ./psort-worker --transport pipe
check "a host like an option" refuses "starts with '-'" \
	over_ssh host1,-V ./psort-worker --transport pipe
./host silence 2
check "a silent host" refuses "silent for 200 ms" \
	over_ssh host2 ./psort-worker --transport pipe --timeout-ms 200
finish
