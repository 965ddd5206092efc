/* The ranks of a group agree on where each one's range ends. */
#ifndef PSI_STREAM_CUTS_H
#define PSI_STREAM_CUTS_H

#include "stream/channel.h"
#include "stream/outbox.h"

/*
 * Every rank must call this. It returns false if some rank has failed. Sets ends[i] to the position
 * in the outbox at which the rows for rank i end. Rows after the last end are ruled out by the
 * limit.
 */
bool psi_agree_on_cuts(struct psi_channel *channel, const struct psi_outbox *outbox,
		       struct psi_bench *bench, uint64_t limit, uint64_t *ends);

#endif
