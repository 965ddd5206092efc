/* MPI_Alltoallv for rows, without its limit of INT_MAX on counts and offsets. */
#ifndef EXCHANGE_H
#define EXCHANGE_H

#include "verdict.h"

#include <stdint.h>

/* The most that one message carries. */
#ifndef EXCHANGE_PIECE_BYTES
#define EXCHANGE_PIECE_BYTES (1 << 30)
#endif

struct span {
	uint64_t first;
	uint64_t count;
};

/*
 * Collective. Sends span out[r] of rows to each rank r. Returns what arrives, in the order of the
 * ranks, with rank r's rows at in[r]; or NULL on every rank, if any has failed by now.
 */
void *exchange(const void *rows, size_t row_size, const struct span *out, struct span *in,
	       MPI_Comm comm, struct verdict *verdict);

#endif
