#!/bin/sh
# Each public header compiles alone, and the macros refuse what they should, in C11 and in C++17.
set -eu
cd "$(dirname "$0")/../.."
# shellcheck source=tests/install/common.sh
. tests/install/common.sh

command -v "${CXX:-c++}" >/dev/null || leave_out "the headers" "there is no C++ compiler"

# Twice, to try the guard.
alone() {
	printf '#include <%s>\n#include <%s>\nextern int not_empty;\n' "$2" "$2" | compiles "$1"
}

key_of() {
	compiles "$1" <<-END
		#include <psort/order.h>
		struct point { int x, y; };
		struct row { $2; };
		struct psort_key key = PSORT_KEY(struct row, member, 0);
	END
}

strings_of() {
	compiles "$1" <<-END
		#include <psort/sort.h>
		int sort($2) { return psort_sort_strings(strings, 1); }
	END
}

fails() {
	! "$@" 2>/dev/null
}

for language in c11 cxx17; do
	for header in include/psort/*.h; do
		check "$language: ${header##*/} alone" alone $language "${header#include/}"
	done
	check "$language: PSORT_KEY takes an int" key_of $language 'int member'
	for member in 'long double member' 'void *member' 'int *member' 'int member[2]' \
		'struct point member' 'unsigned member : 3' 'char **member' 'char member[2][2]'; do
		check "$language: PSORT_KEY refuses $member" fails key_of $language "$member"
	done
	check "$language: psort_sort_strings takes const char **" \
		strings_of $language 'const char **strings'
	for strings in 'char *strings' 'int **strings' 'const char *const *strings'; do
		check "$language: psort_sort_strings refuses $strings" \
			fails strings_of $language "$strings"
	done
done
finish
