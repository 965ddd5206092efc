/*
 * How the ranks of a group talk. Every rank makes the same calls here in the same order, whatever
 * has gone wrong on it. A rank that fails raises its store's stop, skips its own work, and goes on
 * to the next call. There all ranks hear of it at once, and stop together.
 */
#ifndef PSI_STREAM_CHANNEL_H
#define PSI_STREAM_CHANNEL_H

#include "stream/store.h"

#include <psort/group.h>

/* What one rank tells another in each step. */
struct psi_note {
	int64_t error;
	uint64_t values[3];
};

struct psi_channel {
	struct psort_group group;
	struct psi_store *store;
	bool is_closed; /* no rank will call the group again */
	/* Each has an entry for every rank. */
	struct psi_note *told, *heard;
	struct iovec *parcels, *arrivals;
	struct iovec *out, *in;
	struct psi_buffer memory, inbox;
};

/* Takes all the memory that a rank needs to report a failure. channel starts zeroed. */
int psi_channel_init(struct psi_channel *channel, const struct psort_group *group,
		     struct psi_store *store);
void psi_channel_free(struct psi_channel *channel);

/* These return false if some rank has failed. This rank's store has then failed too. */

/* Sends each rank the values of its note in told, and sets heard. */
bool psi_channel_tell(struct psi_channel *channel);
/* The same, with the same values for all. */
bool psi_channel_tell_all(struct psi_channel *channel, uint64_t first, uint64_t second,
			  uint64_t third);
/*
 * Sends each rank its parcel, and sets arrivals, which hold until the next such call. Each is
 * followed by PSI_SLACK_BYTES, if the parcels are. They must not be read if this rank's stop has
 * been raised.
 */
bool psi_channel_ship(struct psi_channel *channel);

#endif
