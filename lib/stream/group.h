/* A stream's collective step. */
#ifndef PSI_STREAM_GROUP_H
#define PSI_STREAM_GROUP_H

#include "stream/state.h"

struct psi_totals {
	uint64_t rows;
	uint64_t text_bytes;
};

/*
 * Takes the collective step, if the stream has a group and has not taken it yet. It is called with
 * the lock, after the input has ended, and drops the lock meanwhile. A failure is left in the
 * store. If before is given, it gets the totals of the earlier ranks' output. After the step, the
 * stream does no work until the caller changes its phase.
 */
void psi_join_group(struct psort_stream *stream, struct psi_totals *before);

#endif
