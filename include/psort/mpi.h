/*
 * A stream's group over MPI. These calls are in libpsort-mpi, which only a build with -Dmpi has,
 * and so psort.h does not include this header. They do not set psort_last_error.
 */
#ifndef PSORT_MPI_H
#define PSORT_MPI_H

#include <psort/group.h>
#include <psort/linkage.h>

#include <mpi.h>

PSORT_BEGIN_DECLS

/*
 * Collective. The group talks on a duplicate of comm, on which an error of MPI ends the job. It
 * serves one stream at a time. A stream has threads, so MPI needs at least MPI_THREAD_FUNNELED.
 * They never call MPI: only the thread that takes the stream's collective step does. If MPI's
 * thread level forbids that thread to call, the step gets -EPERM, and cannot tell the other ranks.
 */
PSORT_API int psort_mpi_group_new(struct psort_group **group, MPI_Comm comm);
/* Collective, after the group's streams are freed. Takes NULL. */
PSORT_API void psort_mpi_group_free(struct psort_group *group);

PSORT_END_DECLS

#endif
