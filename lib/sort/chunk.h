/* Finds the stable order of one chunk, in a lane or in a worker. */
#ifndef PSI_SORT_CHUNK_H
#define PSI_SORT_CHUNK_H

#include "order/order.h"
#include "sort/move.h"

/* Writes the rows' positions in sorted order. words has room for 2 * count. ahead may be NULL. */
void psi_sort_chunk(const struct psi_order *order, const void *rows, size_t count, uint64_t *words,
		    const struct psi_read_ahead *ahead);

#endif
