/* Makes a range that has been claimed. */
#ifndef PSI_STREAM_RANGE_H
#define PSI_STREAM_RANGE_H

#include "stream/bench.h"

struct psi_made_range {
	struct psi_view view; /* its rows lie on the bench, and last until the claim is released */
	bool reaches_limit;
	size_t rows_in;	      /* before folding and the limit */
	unsigned char *spare; /* room for a copy of the view's rows, as the caller has them */
};

/* Must follow every claim that gave a range, even after a stop: later ranges wait for its turns. */
int psi_range_make(struct psi_merge *merge, struct psi_bench *bench, struct psi_made_range *range);

#endif
