/*
 * How the ranks of a group talk, over the caller's one collective function.
 *
 * A rank that fails cannot simply return: the others would wait for it for ever in the next
 * collective call. So a failure travels as data. Every message begins with a round of small notes,
 * one from each rank to each, and every note carries its sender's error:
 *
 *	rank 0	tell --- work ------ tell --- hears why, and closes
 *	rank 1	tell --- fails ----- tell --- says why, and closes
 *
 * A rank that fails raises its store's stop, skips its own work, and goes on to its next tell. All
 * notes have one size, so that tell matches whichever tell the others have reached. Every rank sees
 * the same errors there. So all close the channel in the same call, and none calls the group again.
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
	/* Each of these arrays has an entry for every rank. */
	struct psi_note *told, *heard;
	struct iovec *parcels, *arrivals;
	struct iovec *out, *in; /* the arguments of the group's exchange */
	struct psi_buffer memory;
	struct psi_buffer inbox; /* holds the arrivals */
};

/*
 * Takes a checked group, and a zeroed channel. It allocates all that notes need, so a rank that
 * later runs out of memory can still say so.
 */
int psi_channel_init(struct psi_channel *channel, const struct psort_group *group,
		     struct psi_store *store);
void psi_channel_free(struct psi_channel *channel);

/* The following return false if some rank has failed. This rank's store has then failed too. */

/* Sends told[i].values to each rank i, and sets heard[i] to the note from rank i. */
bool psi_channel_tell(struct psi_channel *channel);
/* As psi_channel_tell, with the same three values for every rank. */
bool psi_channel_tell_all(struct psi_channel *channel, uint64_t first, uint64_t second,
			  uint64_t third);
/*
 * Sends parcels[i] to each rank i, and sets arrivals[i], which is valid until the next ship. Each
 * arrival is followed by PSI_SLACK_BYTES, provided that this rank's parcel to itself is. A damaged
 * arrival raises this rank's stop but still returns true, so look at the stop before reading any.
 */
bool psi_channel_ship(struct psi_channel *channel);

#endif
