/* What every call that sorts comes down to. */
#ifndef PSI_CALLS_CALL_H
#define PSI_CALLS_CALL_H

#include "calls/widen.h"
#include "engine/engine.h"

struct psi_call {
	const struct psi_order *order; /* it has been checked */
	void *rows;
	size_t count;
	const struct psi_ranks *ranks; /* NULL: all matter */
	size_t *indices; /* if set, these are written up to ranks->end, and not the rows */
};

int psi_call(const struct psi_call *call, const struct psi_setting *setting);
/* Sorts a range of rows of any size. It is a psi_rearrange_fn. */
void psi_sort_rows(struct psi_range *range, void *unused);
/*
 * The middle of psi_call, for a sort that has begun. It gives rearrange the rows, or wide ones if
 * the order needs them. With indices, rearrange must be psi_sort_rows.
 */
void psi_rearrange(struct psi_sort *sort, const struct psi_call *call, psi_rearrange_fn *rearrange,
		   void *context);

/* Ranks for the first limit rows of count, or NULL if those are all. */
static inline const struct psi_ranks *psi_first_ranks(struct psi_ranks *ranks, size_t limit,
						      size_t count)
{
	*ranks = (struct psi_ranks){ .end = limit };
	return limit < count ? ranks : NULL;
}

#endif
