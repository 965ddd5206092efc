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

# While the sort runs, the result is no more open to others than the file that it will replace.
private_draft() (
	umask 022
	echo old >secret && chmod 600 secret && mkfifo feed
	"$psort" -o secret feed &
	{ cat $dictionary && find -L /proc/$!/fd -mindepth 1 -type f -name '[3-9]' -printf '%m\n' >modes; } >feed
	wait $! && [ "$(wc -l <modes)" -ge 2 ] && [ "$(sort -u modes)" = 600 ]
)
check "the draft of a private file is private" private_draft

# The old file may be the only copy of the data, so it stays until the new one is on the disk.
unsynced() {
	printf '#include <errno.h>\nint fsync(int fd) { errno = EIO; return -1; }\n' |
		${CC:-cc} -shared -fPIC -x c -o failing.so - && echo old >synced &&
		refuses 'cannot write synced' env LD_PRELOAD="$PWD/failing.so" "$psort" -o synced sorted &&
		[ "$(cat synced)" = old ]
}
[ "$2" != none ] || check "a failed fsync changes nothing" unsynced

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

# identity FILE: all that belongs to it but its content.
identity() {
	stat -c '%u:%g %a %h' "$1" && getfattr -d -m - -e hex "$1"
}

# stays FILE PREFIX...: sorted in place behind the prefix, it is the same, and nothing else is left.
stays() {
	file=$1
	shift
	was=$(identity "$file" && ls -A) && "$@" "$psort" -o "$file" "$file" && cmp "$file" sorted &&
		[ "$(identity "$file" && ls -A)" = "$was" ]
}

# owned OWNERS MODE PREFIX...
owned() {
	rm -f owned && cp $dictionary owned && chown "$1" owned && chmod "$2" owned && shift 2 &&
		stays owned "$@"
}

# held EXPECTED COMMAND...: what a process that opened the file before the command then reads.
# shellcheck disable=SC2094
held() {
	expected=$1
	shift
	rm -f held other && cp $dictionary held && "$@" && { stays held && cmp - "$expected"; } <held
}
[ "$3" != linux ] || check "an ordinary file is replaced at once" held $dictionary true
check "a file with two links is written over" held sorted ln held other

hard_links() {
	echo short >first && ln first second && "$psort" -o first $dictionary && cmp second sorted &&
		printf 'b\na\n' | "$psort" -o first && printf 'a\nb\n' | cmp - second &&
		"$psort" -o first /dev/null && [ ! -s second ] && [ "$(stat -c %h first)" = 2 ]
}
check "hard links see a longer, a shorter and an empty result" hard_links

removed_meanwhile() {
	echo old >gone && ln gone gone2 && mkfifo later
	"$psort" -o gone later &
	{ rm gone gone2 && cat $dictionary; } >later
	wait $! && cmp gone sorted
}
check "an output that is removed during the sort" removed_meanwhile

with_attribute() {
	cp $dictionary noted && setfattr -n user.origin -v here noted && stays noted
}
with_flag() {
	cp $dictionary flagged && chattr +d flagged && was_flagged=$(lsattr flagged) && stays flagged &&
		[ "$(lsattr flagged)" = "$was_flagged" ]
}
: >noted
if setfattr -n user.origin -v here noted && chattr +d noted && chattr -d noted; then
	check "extended attributes" with_attribute
	check "the flags of chattr" with_flag
else
	echo "# left out: psort -o with extended attributes and flags, which this file system lacks"
fi

# The draft fits beside the old file, but the old file cannot grow as well.
# shellcheck disable=SC2016 # for the shell that unshare starts
no_room() {
	mkdir full && unshare -rm sh -c '
		mount -t tmpfs -o size=1500k none full && cd full && echo old >a && ln a b &&
		touch -d @1000 a && ! "$0" -o a "$1" 2>../said && grep "No space left" ../said &&
		echo old | cmp - b && [ "$(stat -c %Y a)" = 1000 ] && [ "$(ls -A | wc -l)" = 2 ]
	' "$psort" $dictionary
}
# An input that is named by its descriptor has its draft in the temporary directory.
# shellcheck disable=SC2016
no_var_tmp() {
	cp $dictionary moved && unshare -rm sh -c '
		unset TMPDIR && mount -t tmpfs -o ro none /var/tmp && "$0" -o /dev/stdin
	' "$psort" <moved && cmp moved sorted
}
if unshare -rm true; then
	check "no room to copy the result changes nothing" no_room
	check "without TMPDIR and a writable /var/tmp" no_var_tmp
else
	echo "# left out: psort -o on a full or read-only file system, which needs a user namespace"
fi

unreadable_attribute() {
	cp $dictionary blind && setfattr -n user.origin -v here blind && chmod 200 blind &&
		before=$(identity blind) && setpriv --bounding-set -all "$psort" -o blind $dictionary &&
		cmp blind sorted && [ "$(identity blind)" = "$before" ]
}
if chown 1234 link 2>/dev/null; then
	check "another's file in a sticky directory" in_directory 1777
	check "a file in an unwritable directory" in_directory 755
	check "root keeps another's file theirs" owned 1234:4321 6750
	check "a user keeps another's file theirs" owned 1234:4321 666 setpriv --bounding-set -all
	check "a group that the user is not in" owned 0:4321 640 setpriv --bounding-set -all
	check "a group that the user is in" owned 0:4321 640 setpriv --groups 4321 --bounding-set -all
	if setfattr -n user.origin -v here noted; then
		check "an attribute that the user cannot read" unreadable_attribute
	fi
else
	echo "# left out: psort -o on another user's file, which needs root"
fi
finish
