/*
 * Deals rows into their buckets, stably and in place.
 *
 * The rows of one bucket that came from one stripe are a segment. Segments are numbered as they lie
 * in the result: by bucket, and then by stripe. After the deal, a segment's whole blocks lie within
 * its place and the rest of it in buffers. So each must then be gathered or settled, once.
 */
#ifndef PSI_SPLIT_DEAL_H
#define PSI_SPLIT_DEAL_H

#include "os/memory.h"
#include "split/blocks.h"
#include "split/splitter.h"

struct psi_segment {
	size_t first;
	size_t count;
	size_t side_slot; /* of a last block that its place has no slot for */
};

struct psi_deal {
	const struct psi_team *team;
	const struct psi_splitter *splitter;
	unsigned char *rows;
	size_t count;
	size_t buffer_bytes; /* a power of two that holds a row */
	/* Called after each stripe is read, with the rows that it has. May be NULL. */
	void (*on_stripe)(void *context, unsigned lane, size_t rows);
	void *context;

	/* The rest is set by the calls. */
	size_t stripes;
	size_t block_rows;
	size_t *starts; /* of each bucket, and then the end */
	struct psi_segment *segments;
	unsigned char *buffers;
	struct psi_blocks blocks;
	atomic_size_t side_used;
};

/* Lays the deal out in memory: two buffers for each lane and bucket, and 8 bytes a block. */
int psi_deal_reserve(struct psi_deal *deal, struct psi_buffer *memory);
/* Returns false if the team has stopped; the rows are then all in the array. */
bool psi_deal(struct psi_deal *deal);

/* Copies a segment's rows elsewhere, which leaves its place free. Returns their end. */
unsigned char *psi_gather_segment(const struct psi_deal *deal, size_t segment, unsigned char *to);
/* Puts a segment's rows in its place: in their order, unless the team stops. */
void psi_settle_segment(const struct psi_deal *deal, size_t segment);

#endif
