/* The ranks of a group agree on where each one's range ends. */
#ifndef PSI_STREAM_CUTS_H
#define PSI_STREAM_CUTS_H

#include "stream/channel.h"
#include "stream/outbox.h"

/*
 * Collective, and returns as the channel's calls do. Sets ends[i] to the position in the outbox at
 * which the rows for rank i end. Later rows cannot reach the output, because of the limit.
 */
bool psi_agree_on_cuts(struct psi_channel *channel, const struct psi_outbox *outbox,
		       struct psi_bench *bench, uint64_t limit, uint64_t *ends);

#endif
