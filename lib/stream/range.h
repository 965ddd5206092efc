/* Makes a range that has been claimed. */
#ifndef PSI_STREAM_RANGE_H
#define PSI_STREAM_RANGE_H

#include "stream/bench.h"

struct psi_made_range {
	struct psi_view view; /* on the bench, until its claim is released */
	bool reaches_limit;
	size_t rows_in;	      /* before folding and the limit */
	unsigned char *spare; /* room for the view's rows as the caller has them */
};

/* It must follow every claim, even after a stop, because later ranges wait for its turns. */
int psi_range_make(struct psi_merge *merge, struct psi_bench *bench, struct psi_made_range *range);

#endif
