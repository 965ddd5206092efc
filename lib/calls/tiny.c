/* A tiny array is one chunk, whose memory is on the stack. */
#include "calls/tiny.h"

#include "sort/chunk.h"

void psi_sort_tiny(const struct psi_order *order, void *rows, size_t count)
{
	_Alignas(64) unsigned char copy[PSI_TINY_MAX_BYTES];
	uint64_t work[PSI_TINY_MAX_ROWS * PSI_CHUNK_MAX_WORDS];

	if (count > 1)
		psi_sort_chunk(&(struct psi_chunk){ order,
						    memcpy(copy, rows, count * order->row_size),
						    count, psi_start_place(order) },
			       work, rows);
}

void psi_argsort_tiny(const struct psi_order *order, const void *rows, size_t count,
		      size_t *indices, size_t wanted)
{
	uint64_t work[PSI_TINY_MAX_ROWS * PSI_CHUNK_MAX_WORDS];

	psi_order_chunk(&(struct psi_chunk){ order, rows, count, psi_start_place(order) }, work);
	for (size_t i = 0; i < wanted; i++)
		indices[i] = (size_t)work[i];
}
