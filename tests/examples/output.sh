#!/bin/sh
# output.sh PSORT SANITIZER SYSTEM: psort -o keeps what belongs to the file, and leaves nothing else behind.
set -eu
# shellcheck source=tests/examples/checks.sh
. "$(dirname "$0")/checks.sh"
sort $dictionary >sorted

check "a full disk" refuses 'No space left' "$psort" -o /dev/full sorted

in_place() {
	cp $dictionary own
	chmod 640 own
	ln -s own link
	"$psort" -o link link && cmp own sorted && [ -L link ] && [ "$(stat -c %a own)" = 640 ]
}
check "in place, through a link" in_place

# shellcheck disable=SC2094 # that is the point
onto_input() (
	ulimit -f 20000
	seq -w 1 2 99999 >odd && seq -w 2 2 99999 >even && cp odd twice &&
		"$psort" -m twice >>twice && cat odd odd | cmp - twice &&
		"$psort" -u -o /dev/fd/3 twice 3<>twice && cmp odd twice &&
		"$psort" -m -o /dev/stdin - even <twice && seq -w 99999 | cmp - twice &&
		"$psort" -m odd even 1<>odd && cmp odd twice
)
check "onto a descriptor that is an input" onto_input
check "a descriptor that is no number" refuses 'cannot write' "$psort" -o /dev/fd/1x sorted

failed_write() (
	mkdir small
	cp $dictionary small/words
	ulimit -f 8
	refuses 'File too large' "$psort" -o small/words small/words &&
		cmp small/words $dictionary && [ "$(ls -A small)" = words ]
)
check "a failed write changes nothing" failed_write

# Nothing is ever written to this pipe, so reading it would never end.
mkfifo endless
exec 3<>endless
check "an unwritable output, before the sort" refuses 'cannot write missing/out' \
	timeout 20 "$psort" -o missing/out endless

# The first file fills the pipe, so that psort has long been running when it is killed.
killed() {
	mkdir killed && echo old >killed/out && mkfifo slow
	"$psort" -S 1M -T killed -o killed/out slow &
	{ cat $dictionary && kill -s KILL $!; } >slow
	! wait $! && [ "$(ls -A killed)" = out ] && [ "$(cat killed/out)" = old ]
}
[ "$3" != linux ] || check "SIGKILL leaves nothing" killed

keeps_acl() {
	getfacl own >before && "$psort" -r -o own own && getfacl own | cmp - before
}
inherits_acl() {
	mkdir shared && setfacl -d -m u:4321:rw shared && : >shared/plain &&
		"$psort" -o shared/new sorted && [ "$(getfacl -c shared/new)" = "$(getfacl -c shared/plain)" ]
}
gains_no_acl() {
	setfacl -b shared/plain && "$psort" -o shared/plain sorted && ! getfacl -n shared/plain | grep 4321
}
if [ "$3" != linux ]; then
	:
elif setfacl -m u:1234:rw own; then
	check "the file's ACL" keeps_acl
	check "the directory's default ACL" inherits_acl
	check "a file without an ACL gains none" gains_no_acl
else
	echo "# left out: psort -o with ACLs, which this file system lacks"
fi

# shellcheck disable=SC2016 # for the shell that unshare starts
bind_mounted() {
	cp $dictionary real && : >mounted &&
		unshare -rm sh -c 'mount --bind real mounted && "$0" -o mounted mounted' "$psort" &&
		cmp real sorted
}
if unshare -rm true; then
	check "a bind-mounted file" bind_mounted
else
	echo "# left out: psort -o on a bind mount, which needs a user namespace"
fi

# Without capabilities, root is a user like any other.
in_directory() {
	mkdir -m "$1" "$1" && cp $dictionary "$1/words" && chmod 666 "$1/words" &&
		chown -R 1234 "$1" &&
		setpriv --bounding-set -all "$psort" -o "$1/words" "$1/words" &&
		cmp "$1/words" sorted && [ "$(ls -A "$1")" = words ] && [ "$(stat -c %u "$1/words")" = 1234 ]
}
if chown 1234 link 2>/dev/null; then
	check "another's file in a sticky directory" in_directory 1777
	check "a file in an unwritable directory" in_directory 755
else
	echo "# left out: psort -o on another user's file, which needs root"
fi
finish
