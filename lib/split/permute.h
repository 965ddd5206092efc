/* Applies a permutation to rows in place, on all lanes. */
#ifndef PSI_SPLIT_PERMUTE_H
#define PSI_SPLIT_PERMUTE_H

#include "executor/context.h"

/*
 * Row i becomes what row indices[i] was. Refuses indices that are no permutation before any row
 * moves. After a stop, the rows are left in some order.
 */
int psi_permute(const struct psi_context *context, void *rows, size_t count, size_t row_size,
		const size_t *indices);

/* Row i of to becomes row indices[i] of from, on the calling thread. They do not overlap. */
void psi_gather_rows(void *to, const void *from, const size_t *indices, size_t count,
		     size_t row_size);

#endif
