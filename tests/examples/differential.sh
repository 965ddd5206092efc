#!/bin/sh
# differential.sh DIFFERENTIAL PSORT [FIRST_SEED SEEDS]: psort against GNU sort, in three locales.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"
differential=$(realpath "$1")
psort=$(realpath "$2")
first=${3:-1}
seeds=${4:-$([ -n "${PSORT_TEST_BRIEF:-}" ] && echo 12 || echo 32)}
sort --version | grep -q GNU || leave_out "psort against sort" "sort is not GNU's"
make_scratch
cd "$scratch"

in_locale() {
	localedef -i "$1" -f UTF-8 "./$1.UTF-8" &&
		LOCPATH=$PWD LC_ALL=$1.UTF-8 "$differential" "$psort" "$2" $((seeds / 2)) --locale
}

check "in C" env LC_ALL=C "$differential" "$psort" "$first" "$seeds"
check "in English" in_locale en_US $((first + seeds))
check "in German" in_locale de_DE $((first + 2 * seeds))
finish
