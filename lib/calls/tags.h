/* A tag is a number made of a row's first keys. A row with a lesser tag sorts earlier. */
#ifndef PSI_CALLS_TAGS_H
#define PSI_CALLS_TAGS_H

#include "calls/codes.h"

/* Tags of up to so many bits have few enough values to be counted (tally.h). */
enum { PSI_TALLIED_MAX_BITS = 13 };

struct psi_tags {
	const struct psi_range *table;
	/* If not 0, this many top bits hold all of the keys, unless codes.missed gets set. */
	unsigned whole_bits;
	struct psi_codes codes;
	bool has_windows; /* of the keys that have no codes */
	struct psi_reading reading;
	/*
	 * If high is set, a window is clamped to low and high, and becomes (window - low) << shift.
	 */
	uint64_t low;
	uint64_t high;
	unsigned shift;
};

/*
 * Plans tags of which only the top room_bits will be kept. Returns whether they are of any use.
 * Either way the codes need freeing.
 */
bool psi_tags_init(struct psi_tags *tags, const struct psi_range *table, unsigned room_bits);
/* Writes the tags of up to PSI_BATCH_MAX_ROWS rows. */
void psi_tags_make(struct psi_tags *tags, size_t first, size_t count, uint64_t *out);

#endif
