#!/bin/sh
# with-mpi.sh COMMAND...: runs a command whose mpirun stays on this machine, whatever its size.
# With no command, reports that the MPI example was not built.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

[ $# -gt 0 ] || leave_out "the MPI example" "it is built only with -Dmpi=enabled"
command -v mpirun >/dev/null || leave_out "the MPI example" "mpirun is not installed"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_orte_execute_quiet=1
export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
# mpirun would give the ranks of a failed job, which have ended, a second or two to end.
export OMPI_MCA_odls_base_sigkill_timeout=0
# Open MPI keeps memory to the end, in plugins that it unloads before they can be named.
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0"

# Two mpiruns that start at once race to make a shared session directory.
make_scratch
export TMPDIR="$scratch"
"$@"
