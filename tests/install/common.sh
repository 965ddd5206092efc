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

# The flags that psort/mpi.h needs, if any MPI is installed.
mpi_cflags=
for mpi_package in ompi-c mpich ''; do
	if [ -n "$mpi_package" ] && pkg-config --exists "$mpi_package" 2>/dev/null; then
		mpi_cflags="-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
			$(pkg-config --cflags "$mpi_package" | sed -E 's/(^| )-I/ -isystem /g')"
		break
	fi
done

# check_with_mpi WHAT COMMAND...: as check, but without MPI it skips, unless PSORT_TEST_ALL=1.
check_with_mpi() {
	if [ -n "$mpi_package" ] || [ "${PSORT_TEST_ALL:-}" = 1 ]; then
		check "$@"
	else
		check "$1 # SKIP no MPI is installed" true
	fi
}

# compiles LANGUAGE: whether stdin compiles against the headers in the sources.
# shellcheck disable=SC2086
compiles() {
	"$1" -I"$top/include" $mpi_cflags -fsyntax-only -
}

# quietly COMMAND...: shows a command's output only if it fails.
quietly() {
	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" >&2
	return 1
}
