#!/bin/sh
# released.sh PREFIX: programs, workers and files of 0.1.0 work with the version that is installed.
set -eu
prefix=$1
cd "$(dirname "$0")/../.."
# shellcheck source=tests/install/common.sh
. tests/install/common.sh
release=d443fa6
if ! git archive -o "$scratch/old.tar" $release 2>/dev/null; then
	echo "1..0 # SKIP these sources lack the history of 0.1.0"
	exit
fi
cd "$scratch"
mkdir source
tar -xf old.tar -C source
quietly meson setup build source --prefix="$scratch/old" --libdir=lib --buildtype=plain \
	-Ddefault_library=shared
quietly meson install -C build
c11 source/tests/install/consumer.c -o old-program -Iold/include -Lold/lib -lpsort
c11 source/tests/install/consumer.c -o rebuilt -I"$prefix/include" -L"$prefix/lib" -lpsort
old_worker=$scratch/old/libexec/psort/psort-worker

with_new_library() {
	quietly env LD_LIBRARY_PATH="$prefix/lib" "$@"
}

check "an old program" with_new_library ./old-program
check "an old program's source" with_new_library ./rebuilt
check "an old worker" with_new_library ./rebuilt "$old_worker"
check "an old library with the new worker" \
	quietly env LD_LIBRARY_PATH=old/lib ./old-program "$prefix/libexec/psort/psort-worker"

keys_on_old_workers() {
	seq 30000 | rev >lines && sort -k1.2,1.3nr lines >expected &&
		"$prefix/bin/psort" -k1.2,1.3nr --transport shm --worker-arg "$old_worker" lines |
		cmp - expected
}
check "new orders on an old worker" keys_on_old_workers

# FORMAT: what the old command wrote, the new one reads and sorts to the same bytes.
reads_old_files() {
	old/bin/psort --format "$1" -r "$1" >stored && old/bin/psort --format "$1" stored >expected &&
		[ -s expected ] && "$prefix/bin/psort" --format "$1" stored | cmp - expected
}
seq 9000 | awk '{ print $1 - 50 "|" $1 % 97 "\020J|" }' >string
seq 9000 | awk '{ printf "\003%04d%03d%24s", $1, $1 % 97, "" }' >buffer
check "old string records" reads_old_files string
check "old buffer records" reads_old_files buffer
finish
