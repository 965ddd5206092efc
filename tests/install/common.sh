# shellcheck shell=sh
# Sourced by the scripts here, from the top of the sources: TAP, a scratch directory, compilers.
# shellcheck source=tests/support/tap.sh
. tests/support/tap.sh

top=$PWD
make_scratch
export LC_ALL=C

strict='-Wall -Wextra -Wpedantic -Werror'

# shellcheck disable=SC2086 # one word for each flag
c11() {
	${CC:-cc} -std=c11 $strict -x c "$@"
}

# shellcheck disable=SC2086
cxx17() {
	${CXX:-c++} -std=c++17 $strict -x c++ "$@"
}

# compiles LANGUAGE: whether stdin compiles against the headers in the sources.
compiles() {
	"$1" -I"$top/include" -fsyntax-only -
}

# quietly COMMAND...: shows a command's output only if it fails.
quietly() {
	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" >&2
	return 1
}
