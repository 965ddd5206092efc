/* A stream's collective step. */
#ifndef PSI_STREAM_GROUP_H
#define PSI_STREAM_GROUP_H

#include "stream/state.h"

struct psi_totals {
	uint64_t rows;
	uint64_t text_bytes;
};

/*
 * With the lock, after the input has ended: takes the step, if the stream has a group that still
 * awaits it. A failure is left in the store. If before is given, it gets what the earlier ranks
 * will give. Afterwards the stream does no work until its phase is changed.
 */
void psi_join_group(struct psort_stream *stream, struct psi_totals *before);

#endif
