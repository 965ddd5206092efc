/*
 * A stable sort of rows that are spread over the ranks of a communicator. To use it, copy
 * sample_sort, exchange and verdict (.c and .h) into your program.
 */
#ifndef SAMPLE_SORT_H
#define SAMPLE_SORT_H

#include "verdict.h"

#include <psort/psort.h>

struct sorted_range {
	void *rows; /* the caller frees it */
	size_t count;
};

/*
 * Collective. Each rank brings its rows, or none, and the same order. The ranges that come back,
 * joined in the order of the ranks, are what psort_sort makes of the inputs so joined. Whatever the
 * keys, no range has more than 1.25 * total / ranks rows, or total / ranks rounded up if that is
 * more. The caller keeps its own rows, in another order.
 *
 * Rows travel as bytes, so they hold no pointers, and all ranks lay them out alike. MPI is called
 * on a duplicate of comm and from the calling thread only. libpsort starts threads of its own, so
 * ask MPI_Init_thread for MPI_THREAD_FUNNELED or more.
 *
 * Returns 0 or -errno. After a failure every rank has the same verdict and an empty range. An error
 * inside MPI aborts the job, since the ranks could no longer agree on it.
 */
int sample_sort(void *rows, size_t count, const struct psort_order *order, MPI_Comm comm,
		struct sorted_range *range, struct verdict *verdict);

#endif
