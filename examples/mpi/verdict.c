/* Records a rank's failure, and tells the others. */
#include "verdict.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int verdict_fail(struct verdict *verdict, int error, const char *format, ...)
{
	va_list arguments;

	if (verdict->error)
		return verdict->error;
	va_start(arguments, format);
	vsnprintf(verdict->message, sizeof verdict->message, format, arguments);
	va_end(arguments);
	verdict->error = error;
	return error;
}

void *verdict_allocate(struct verdict *verdict, size_t count, size_t size)
{
	void *const memory = calloc(count ? count : 1, size);

	if (!memory)
		verdict_fail(verdict, -ENOMEM, "out of memory for %zu times %zu bytes", count,
			     size);
	return memory;
}

int verdict_agree(struct verdict *verdict, MPI_Comm comm)
{
	int rank, lowest;

	if (verdict->agreed)
		return verdict->error;
	MPI_Comm_rank(comm, &rank);

	const int vote = verdict->error ? rank : INT_MAX;

	MPI_Allreduce(&vote, &lowest, 1, MPI_INT, MPI_MIN, comm);
	if (lowest == INT_MAX)
		return 0;
	MPI_Bcast(&verdict->error, 1, MPI_INT, lowest, comm);
	MPI_Bcast(verdict->message, sizeof verdict->message, MPI_CHAR, lowest, comm);
	verdict->agreed = true;
	verdict->rank = lowest;
	return verdict->error;
}
