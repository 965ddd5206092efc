/*
 * A merge cuts its runs into ranges of keys, which threads make side by side, each in its cache.
 *
 * Only the claim of a range is serial. It passes fences in their merged order until their blocks
 * weigh enough, and the last fence that it passes is the cut:
 *
 *	run 0	 |----|----|--:-|----|		|  a fence, and then its block
 *	run 1	--|-----|-----:|-----|-
 *	run 2	---|---|------|------|--	:  the cut, here at a fence of run 2
 *
 * The range is all rows up to the cut, where ties go to the earlier run. In each run the block that
 * was passed last may reach beyond the cut. It stays "open", and the next range reads it too.
 */
#ifndef PSI_STREAM_MERGE_H
#define PSI_STREAM_MERGE_H

#include "stream/cursor.h"

/* One run of a merge. */
struct psi_strand {
	struct psi_cursor cursor;
	uint64_t passed; /* fences */

	struct psi_spot open; /* if its segment is set, the strand is a user of that */
	struct psi_block_entry open_block;
	/* Ranges set these in turn: the rows taken from it, and passed if those are all. */
	size_t taken;
	_Atomic uint64_t spent;
};

/* The entries of one run that a range reads. The range is a user of their segments. */
struct psi_piece {
	size_t entries;
	bool starts_open; /* the first entry's fence, and some of its block, are not this range's */
	struct psi_spot first;
	struct psi_segment *last_segment;
	size_t end_offset; /* of the last block, in that */
	uint64_t passed;
	/* Among the decoded rows: where it starts, where its last block does, and its end. */
	size_t start, last_block, end;
};

/* A range that has been claimed. Starts zeroed, and keeps its memory for the next. */
struct psi_claim {
	struct psi_buffer pieces; /* one for each run */
	uint64_t number;
	bool is_last;
	size_t cut_run;
	size_t rows;	     /* of all its blocks, with their fences */
	size_t open_rows;    /* of those, the rows of blocks that were open */
	size_t copied_bytes; /* of the texts in those that lie on disk */
	size_t text_bytes;
	size_t weight, weight_max;
};

struct psi_merge {
	struct psi_cursors cursors;
	struct psi_strand *strands;
	size_t count;
	uint64_t limit;
	size_t share;
	bool reads_disk;
	size_t text_copies; /* that a range's weight allows for */

	/* The claim's. */
	size_t *winners; /* a tournament of the heads: 1 is its root, and count + i is strand i */
	size_t started;	 /* strands that have a head */
	size_t behind;	 /* the strand whose head was passed last, or count */
	uint64_t claims;
	atomic_bool ended; /* no range is left to claim */

	/* Ranges take two turns, in the order of their numbers. The cursors' lock guards these. */
	pthread_cond_t turn_passed;
	uint64_t turns[2];
	struct psi_kept_row carry; /* the last row so far, if later ones may fold into it */
	uint64_t rows_out;

	struct psi_buffer memory;
};

/* Merges so many runs from the first on, which it uses up but does not free. */
int psi_merge_new(struct psi_merge **merge, struct psi_store *store, struct psi_run *first,
		  size_t count, size_t share, uint64_t limit);
void psi_merge_free(struct psi_merge *merge);

enum { PSI_RANGE_IS_SHORT = PSI_SOURCE_IS_DRY + 1 };

/*
 * Claims the next range, for one thread at a time, unless the merge has ended. Returns 0 with a
 * range, or -errno. Or else the run of psi_merge_dry_run needs a fetch: PSI_SOURCE_IS_DRY leaves no
 * range, and PSI_RANGE_IS_SHORT leaves one that must then be extended or released.
 */
int psi_merge_claim(struct psi_merge *merge, struct psi_claim *claim);
/* Goes on with a claim. Returns 0, PSI_RANGE_IS_SHORT, or -errno and then leaves no range. */
int psi_merge_extend(struct psi_merge *merge, struct psi_claim *claim);
struct psi_run *psi_merge_dry_run(const struct psi_merge *merge);
/* Lets go of the range's segments. */
void psi_claim_release(struct psi_merge *merge, struct psi_claim *claim);

#endif
