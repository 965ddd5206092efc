#!/bin/sh
# with-mpi.sh COMMAND...: runs a command whose mpirun stays on this machine, whatever its size.
# With no command, reports that nothing was built for MPI. PSORT_MPIRUN names another mpirun.
set -eu
# shellcheck source=tests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

[ $# -gt 0 ] || leave_out "sorting on MPI" "it is built only with -Dmpi=enabled"
mpirun=$(command -v "${PSORT_MPIRUN:-mpirun}") || leave_out "sorting on MPI" "mpirun is not installed"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_orte_execute_quiet=1
export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
# mpirun would give the ranks of a failed job, which have ended, a second or two to end.
export OMPI_MCA_odls_base_sigkill_timeout=0
# The same for MPICH.
export HYDRA_LAUNCHER=fork HYDRA_IFACE=lo UCX_TLS=self,sysv
# Open MPI keeps memory to the end, in plugins that it unloads before they can be named.
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0"

# Two mpiruns that start at once race to make a shared session directory.
make_scratch
mkdir "$scratch/bin" "$scratch/tmp"
# A link will not do, since an mpirun may go by the name and the place that it is called under.
printf '#!/bin/sh\nexec "%s" "$@"\n' "$mpirun" >"$scratch/bin/mpirun"
chmod +x "$scratch/bin/mpirun"
export TMPDIR="$scratch/tmp" PATH="$scratch/bin:$PATH"
"$@"
