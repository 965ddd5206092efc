/* Errors that all ranks share. A rank that left alone would leave the others waiting for ever. */
#ifndef VERDICT_H
#define VERDICT_H

#include <mpi.h>

#include <stdbool.h>
#include <stddef.h>

struct verdict {
	int error;   /* 0 or -errno */
	bool agreed; /* every rank has this error */
	int rank;    /* then the lowest that failed */
	char message[1024];
};

/* Records a failure of this rank, unless it has one already. Returns the verdict's error. */
int verdict_fail(struct verdict *verdict, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* As calloc, but NULL always means a failure, which it records. */
void *verdict_allocate(struct verdict *verdict, size_t count, size_t size);
/* Collective. Gives all ranks the verdict of the lowest that failed, and returns its error. */
int verdict_agree(struct verdict *verdict, MPI_Comm comm);

#endif
