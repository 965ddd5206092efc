/* Uses MPI's profiling interface, and the linker's --wrap for calloc. */
#include "mpi_spy.h"

#include <mpi.h>

#include <unistd.h>

struct spy spy;

static MPI_Comm seen(MPI_Comm comm)
{
	spy.calls_on_world += comm == MPI_COMM_WORLD;
	spy.calls_off_main_thread += gettid() != getpid();
	return comm;
}

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag,
		 void *in, int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
		 MPI_Status *status)
{
	if (out_count > spy.largest_message)
		spy.largest_message = out_count;
	return PMPI_Sendrecv(out, out_count, out_type, to, out_tag, in, in_count, in_type, from,
			     in_tag, seen(comm), status);
}

int MPI_Alltoall(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
		 MPI_Datatype in_type, MPI_Comm comm)
{
	return PMPI_Alltoall(out, out_count, out_type, in, in_count, in_type, seen(comm));
}

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
	return PMPI_Allreduce(out, in, count, type, op, seen(comm));
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
	return PMPI_Bcast(buffer, count, type, root, seen(comm));
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *duplicate)
{
	spy.open_communicators++;
	return PMPI_Comm_dup(comm, duplicate);
}

int MPI_Comm_free(MPI_Comm *comm)
{
	spy.open_communicators--;
	return PMPI_Comm_free(comm);
}

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
	return ++spy.allocations == spy.failing_allocation ? NULL : __real_calloc(count, size);
}
