/* Sorts a few rows on the stack, with no allocation and no thread. */
#ifndef PSI_CALLS_TINY_H
#define PSI_CALLS_TINY_H

#include "order/order.h"

enum { PSI_TINY_MAX_ROWS = 128, PSI_TINY_MAX_BYTES = 4096 };

static inline bool psi_is_tiny(size_t count, size_t row_size)
{
	return count <= PSI_TINY_MAX_ROWS && row_size <= PSI_TINY_MAX_BYTES &&
	       count * row_size <= PSI_TINY_MAX_BYTES;
}

/* These take rows that have been vetted. The second takes rows of any size. */
void psi_sort_tiny(const struct psi_order *order, void *rows, size_t count);
void psi_argsort_tiny(const struct psi_order *order, const void *rows, size_t count,
		      size_t *indices, size_t wanted);

#endif
