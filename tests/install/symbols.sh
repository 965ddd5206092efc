#!/bin/sh
# symbols.sh PREFIX: the installed headers, libraries and manual agree on what is public.
set -eu
prefix=$1
cd "$(dirname "$0")/../.."
# shellcheck source=tests/install/common.sh
. tests/install/common.sh
manual=$prefix/share/man

# list_functions HEADER...: in preprocessed C, a name of ours before a parenthesis is a function's.
list_functions() {
	for header; do
		# shellcheck disable=SC2086 # one word for each flag
		c11 -E -P -I"$prefix/include" $mpi_cflags "$header"
	done | grep -o '\<psort_[a-z0-9_]*(' | tr -d '(' | sort -u
}

are_declared() {
	sort | diff "$scratch/declared" - && [ -s "$scratch/declared" ]
}

# script_matches FILE
script_matches() {
	sed -n 's/^\t\([a-z].*\);$/\1/p' "$1" | are_declared
}

# A symbol without a version stays as it is, and so differs.
exports_match() {
	nm --dynamic --defined-only "$library.so" |
		awk '$2 != "A" { if (!sub(/@@PSORT_.*/, "", $3)) $3 = $3 " has no version"; print $3 }' |
		are_declared
}

archive_hides_the_rest() {
	readelf --wide --syms "$library.a" |
		awk '$5 == "GLOBAL" && $6 == "DEFAULT" && $7 != "UND" { print $8 }' | are_declared
}

archive_has_only_our_names() {
	names=$(nm --extern-only --defined-only "$library.a") &&
		! echo "$names" | awk 'NF == 3 { print $3 }' | grep -v -e ^psort_ -e ^psi_
}

# dynamic FILE TAG VALUE. The loader is a part of libc.
dynamic() {
	[ "$(objdump -p "$1" | awk -v tag="$2" '$1 == tag && $2 !~ /^ld-/ { print $2 }')" = "$3" ]
}

synopsis() {
	mandoc -Tascii "$1" | sed 's/.\x08//g' |
		awk '/^[A-Z]/ { inside = $1 == "SYNOPSIS"; next } inside && !/PSORT_KEY/'
}

pages_cover_functions() {
	while read -r name; do
		synopsis "$manual/man3/$name.3" | grep -o "\<$name(" | tr -d '('
	done <"$scratch/declared" | are_declared
}

# A prototype that differs from its header's does not compile after it.
prototypes_match() {
	for page in "$manual"/man3/*.3; do
		[ -L "$page" ] || { synopsis "$page" && echo 'extern int not_empty;'; } |
			sed '/#include/a #undef psort_sort_strings' | compiles c11 || return
	done
}

# check_library NAME VERSION_SCRIPT: against the functions in $scratch/declared.
check_library() {
	library=$prefix/lib/$1
	check "$1: the version script lists the headers' functions" script_matches "$2"
	check "$1: the shared library exports them and nothing else" exports_match
	check "$1: the static library hides all other names" archive_hides_the_rest
	check "$1: the static library takes no name of the program's" archive_has_only_our_names
	check "$1: the soname is $1.so.0" dynamic "$library.so" SONAME "$1.so.0"
	check "$1: every function has a page under its name" pages_cover_functions
}

# MPI_Comm differs from one MPI to the next, so abidiff can have no baseline of libpsort-mpi.
mpi_abi_is_kept() {
	[ "$(nm --dynamic "$library.so" | grep -cE ' psort_mpi_group_(new|free)@@PSORT_MPI_0.3$')" = 2 ] &&
		compiles c11 <<-END
			#include <psort/mpi.h>
			int psort_mpi_group_new(struct psort_group **, MPI_Comm);
			void psort_mpi_group_free(struct psort_group *);
		END
}

for header in "$prefix"/include/psort/*.h; do
	[ "${header##*/}" = mpi.h ] || list_functions "$header"
done | sort -u >"$scratch/declared"
check_library libpsort lib/psort.map
check "libpsort needs only libc" dynamic "$library.so" NEEDED libc.so.6
check "the worker needs only libc" dynamic "$prefix/libexec/psort/psort-worker" NEEDED libc.so.6
check "the command needs no MPI" sh -c "! objdump -p '$prefix/bin/psort' | grep 'NEEDED.*mpi'"
check "every header is installed" diff -r -x mpi.h include/psort "$prefix/include/psort"
if [ -e "$prefix/lib/libpsort-mpi.so" ]; then
	list_functions "$prefix/include/psort/mpi.h" | comm -23 - "$scratch/declared" >"$scratch/added"
	mv "$scratch/added" "$scratch/declared"
	check_library libpsort-mpi transports/mpi/psort-mpi.map
	check "libpsort-mpi: the ABI is that of 0.3.0" mpi_abi_is_kept
fi
check "the pages' prototypes are the headers'" prototypes_match
check "the command and the overview have pages" \
	test -f "$manual/man1/psort.1" -a -f "$manual/man7/psort.7"
makewhatis "$manual"
# Without -Wstyle, mandoc would seek the pages that these refer to in /usr/share/man alone.
are_clean() {
	# Whether the system has the pages of libc, and an index of them, is no fault of ours.
	! MANPATH="$manual:" mandoc -Tlint -Wstyle docs/man/* 2>&1 |
		awk '!/outdated mandoc.db lacks|referenced manual not found/ || /(lacks|Xr) psort/' |
		grep .
}
check "the pages are clean" are_clean
finish
