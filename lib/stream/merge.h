/*
 * A merge turns many runs into one sorted sequence.
 *
 * The plain merge takes one row at a time from a heap. That is serial, and costs a comparison for
 * each level of the heap. To share the work, we cut the runs into ranges of keys, which threads
 * make side by side, each in its cache (range.c). Searching every run for each cut would read the
 * disk at random. But the fences (run.h) are already a sample of every run, and come in order.
 *
 * So we run the plain merge on the fences alone. A thread "claims" a range by passing fences in
 * their merged order, until their blocks fill its share. The last fence that it passes is the cut:
 *
 *	            previous cut      cut
 *	run 0	|-----|---:--|-----|---:--|--		|  a fence, and then its block
 *	run 1	---|------|-----|------:-|---		:  a cut within a block
 *	run 2	-|-----|--:---|--------|-----
 *
 * The range is the rows after the previous cut, up to and including this one. Rows that tie with a
 * cut are before it if their run is earlier than the cut's run, and after it if later. So even a
 * million equal keys are cut into ranges of the usual size, and stay in order.
 *
 * In each run, the block that was passed last may reach beyond the cut. It stays "open", and the
 * next range decodes it too. Each range keeps only its own rows of such a block.
 *
 * Between two claims these hold:
 *
 * - A block is wholly in earlier ranges, or open, or not yet passed. Each run has at most one open
 *   block.
 * - Ranges are numbered in the order of their claims, which is the order of the output.
 * - A segment stays in memory while a cursor, an open block or a range uses it.
 *
 * Only the claim is serial. It compares about one row for each block, and reads no block.
 */
#ifndef PSI_STREAM_MERGE_H
#define PSI_STREAM_MERGE_H

#include "stream/cursor.h"

/* One run of a merge. */
struct psi_strand {
	struct psi_cursor cursor;
	uint64_t passed; /* how many of its fences have been passed */

	struct psi_spot open; /* no block is open if its segment is NULL */
	struct psi_block_entry open_block;
	/*
	 * Ranges set these two in their cutting turn (range.c). taken is how many rows of the open
	 * block earlier ranges have had. Once they have had them all, spent is set to the value
	 * that passed had for that block, and the next claim may close it.
	 */
	size_t taken;
	_Atomic uint64_t spent;
};

/*
 * A piece is the consecutive blocks of one run that a range reads. The range is a user of their
 * segments.
 */
struct psi_piece {
	size_t entries;
	bool starts_open; /* the first block was open: its fence and some rows are not ours */
	struct psi_spot first;
	struct psi_segment *last_segment;
	size_t end_offset; /* where the last block ends, in last_segment */
	uint64_t passed;   /* the strand's, after this claim */
	/* Positions among the range's decoded rows. last_block is just after the last fence. */
	size_t start, last_block, end;
};

/* A range that has been claimed. Starts zeroed, and keeps its memory for the next. */
struct psi_claim {
	struct psi_buffer pieces; /* one for each run */
	uint64_t number;
	bool is_last;	     /* it has all remaining rows, and no cut */
	size_t cut_run;	     /* the run whose fence is the cut */
	size_t rows;	     /* of all its blocks, with their fences */
	size_t open_rows;    /* of rows, those in blocks that were open */
	size_t copied_bytes; /* of the texts of blocks on disk, which decoding copies */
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
	size_t text_copies; /* how often a range's weight counts its texts */

	/* Only the thread that is claiming uses these. */
	size_t *winners; /* a tournament of the heads: 1 is its root, and count + i is strand i */
	size_t started;	 /* strands that have been given their first head */
	size_t behind;	 /* the strand whose head was passed but not advanced, or count */
	uint64_t claims;
	atomic_bool ended; /* no range is left to claim */

	/*
	 * Each range takes two turns, in the order of the ranges' numbers (range.c). The cursors'
	 * lock guards turns. Only the range whose counting turn it is uses carry and rows_out.
	 */
	pthread_cond_t turn_passed;
	uint64_t turns[2];
	struct psi_kept_row carry; /* the last row so far, if later ones may fold into it */
	uint64_t rows_out;

	struct psi_buffer memory;
};

/* Prepares to merge count runs, from first on. The merge empties them, but does not free them. */
int psi_merge_new(struct psi_merge **merge, struct psi_store *store, struct psi_run *first,
		  size_t count, size_t share, uint64_t limit);
void psi_merge_free(struct psi_merge *merge);

enum { PSI_RANGE_IS_SHORT = PSI_SOURCE_IS_DRY + 1 };

/*
 * Claims the next range of a merge that has not ended. Only one thread may claim at a time.
 * Returns:
 *
 * - 0, with a range. The caller must make it (range.h), and then release it.
 * - PSI_SOURCE_IS_DRY, with no range. The run of psi_merge_dry_run needs a fetch.
 * - PSI_RANGE_IS_SHORT, with too small a range. The caller fetches likewise and extends the claim,
 *   or else fails the stream and releases it.
 * - A negative errno, with no range.
 */
int psi_merge_claim(struct psi_merge *merge, struct psi_claim *claim);
/* Goes on with a short claim. Returns as psi_merge_claim, but never PSI_SOURCE_IS_DRY. */
int psi_merge_extend(struct psi_merge *merge, struct psi_claim *claim);
struct psi_run *psi_merge_dry_run(const struct psi_merge *merge);
/* Lets go of the range's segments. */
void psi_claim_release(struct psi_merge *merge, struct psi_claim *claim);

#endif
