/* What every call that sorts comes down to. */
#ifndef PSI_CALLS_CALL_H
#define PSI_CALLS_CALL_H

#include "engine/engine.h"

struct psi_call {
	const struct psi_order *order; /* it has been checked */
	void *rows;
	size_t count;
	const struct psi_ranks *ranks; /* NULL: all matter */
	size_t *indices; /* if set, these are written up to ranks->end, and not the rows */
};

int psi_call(const struct psi_call *call, const struct psi_setting *setting);

/* Ranks for the first limit rows of count, or NULL if those are all. */
static inline const struct psi_ranks *psi_first_ranks(struct psi_ranks *ranks, size_t limit,
						      size_t count)
{
	*ranks = (struct psi_ranks){ .end = limit };
	return limit < count ? ranks : NULL;
}

#endif
