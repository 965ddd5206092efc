/* Lets a call work on wide rows (order/computed.h), and gives their new order to the caller's. */
#ifndef PSI_CALLS_WIDEN_H
#define PSI_CALLS_WIDEN_H

#include "engine/range.h"

/* Rearranges a whole range, which has yet to be vetted. */
typedef void psi_rearrange_fn(struct psi_range *range, void *context);

/*
 * Does what rearrange would do to a table whose order needs widening, and which has no context yet.
 * If indices is set, writes the rows' positions there instead, up to the end of the table's ranks.
 * A failure stops the sort.
 */
void psi_rearrange_widened(struct psi_range table, size_t *indices, psi_rearrange_fn *rearrange,
			   void *context);

#endif
