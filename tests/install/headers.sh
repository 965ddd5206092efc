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
		[ "$header" = include/psort/mpi.h ] ||
			check "$language: ${header##*/} alone" alone $language "${header#include/}"
	done
	check_with_mpi "$language: mpi.h alone" alone $language psort/mpi.h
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

check "psort.hpp alone" alone cxx17 psort/psort.hpp

# The compiler must say it once, and nothing else.
is_no_key() {
	compiles cxx17 2>&1 <<-END | grep error: >"$scratch/errors"
		#include <psort/psort.hpp>
		struct row { std::vector<int> list; long double wide; };
		void call(std::vector<row> &rows) { libpsort::sort(rows$1); }
	END
	[ "$(wc -l <"$scratch/errors")" = 1 ] && grep -q 'a key must give a number' "$scratch/errors"
}

for keys in '' ', &row::list' ', libpsort::descending(&row::wide)' ', [](row &, row &) { return true; }'; do
	check "libpsort::sort(rows$keys) gives one error" is_no_key "$keys"
done

# moves ROW CALL
moves() {
	compiles cxx17 <<-END
		#include <psort/psort.h>
		#include <memory>
		#include <string>
		#include <utility>
		struct named { std::string name; int age; };
		struct opaque;
		using row = $1;
		void call(row *rows, void *bytes, size_t *n, psort_order *order,
			  psort_driver *driver, psort_stream *stream)
		{
			(void)rows, (void)bytes, (void)n, (void)order, (void)driver, (void)stream;
			$2;
		}
	END
}

# The compiler must say what to use.
is_refused() {
	moves "$@" 2>&1 | grep -q 'error.*use libpsort::sort'
}

all_calls=
while read -r call; do
	check "$call refuses a std::string" is_refused named "$call"
	all_calls="$all_calls $call;"
done <<-END
	psort_sort(rows, 1, order)
	psort_partial_sort(rows, 1, order, 1)
	psort_select(rows, 1, order, 0)
	psort_sort_pairs(rows, bytes, 1, order, 8)
	psort_sort_pairs(bytes, rows, 1, order, 8)
	psort_sort_parts(rows, order, 0, n)
	psort_unique(rows, n, order)
	psort_permute(rows, 1, 8, n)
	psort_gather(rows, bytes, 1, 8, n, 1)
	psort_gather(bytes, rows, 1, 8, n, 1)
	psort_qsort(rows, 1, 8, nullptr)
	psort_qsort_r(rows, 1, 8, nullptr, nullptr)
	psort_qsort_serial(rows, 1, 8, nullptr)
	psort_qsort_serial_r(rows, 1, 8, nullptr, nullptr)
	psort_merge(rows, nullptr, 0, order)
	psort_split(rows, 1, order, 1, n)
	psort_driver_sort(driver, rows, 1, order)
	psort_stream_push(stream, rows, 1)
END
for row in 'std::unique_ptr<int>' 'std::pair<int, std::string>' 'std::string[2]'; do
	check "psort_sort refuses $row" is_refused "$row" 'psort_sort(rows, 1, order)'
done
for row in 'std::pair<int, int>' 'char[8]' 'named *' opaque void; do
	check "every call takes rows of $row" moves "$row" "$all_calls"
done
check "what moves no std::string as bytes, or asks to by a cast, compiles" moves named '
	psort_key key = PSORT_KEY(named, age, 0);
	order->keys = &key;
	psort_argsort(rows, 1, order, n);
	psort_sort((void *)rows, 1, order);
	psort_stream_push(stream, static_cast<const void *>(rows), 1)'
check "the calls are still used as functions are" moves int '
	auto sort = &psort_sort;
	sort(rows, 1, order);
	::psort_sort(n ? rows : nullptr, 1, order);
	psort_sort(static_cast<std::pair<int, int> *>(bytes), 1, order);
	psort_sort(NULL, 0, order);
	psort_sort(nullptr, 0, order);
	psort_stream_push(stream, 0, 0)'
check "const rows are not sorted" fails moves 'const int' 'psort_sort(rows, 1, order)'
finish
