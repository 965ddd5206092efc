/*
 * Deals rows into their buckets, stably: through scratch if they fit it, and otherwise in place.
 *
 * The rows of one bucket that came from one stripe are a portion. Portions are numbered as they lie
 * in the result: by bucket, and then by stripe. After the deal, a portion's whole blocks lie in the
 * scratch or within its place, and the rest of it in buffers.
 */
#ifndef PSI_SPLIT_DEAL_H
#define PSI_SPLIT_DEAL_H

#include "executor/memory.h"
#include "split/blocks.h"
#include "split/splitter.h"

/* The most stripes for each lane. */
enum { PSI_STRIPES_PER_LANE = 4 };

struct psi_portion {
	size_t first;
	size_t count;
	/*
	 * With scratch: where its blocks start in block_list. In place: the side seat of its last
	 * block, or PSI_HOLE.
	 */
	size_t blocks_at;
};

struct psi_deal {
	const struct psi_context *context;
	const struct psi_splitter *splitter;
	unsigned char *rows;
	size_t count;
	size_t row_size;
	size_t block_rows;
	size_t buffer_bytes; /* a power of two that holds a block */
	bool in_scratch;     /* the array is then only read */
	/* May be NULL. Sees rows before their keys are read, and returns whether to go on. */
	bool (*vet)(const void *argument, size_t first, size_t count);
	/* May be NULL. Called after each stripe is read, with the rows that it has. */
	void (*on_stripe)(const void *argument, unsigned lane, size_t rows);
	const void *argument;

	/*
	 * May be NULL. The deal of another array, whose row i goes wherever row i of this one goes.
	 * Both are in place and never stopped, and have the same block_rows and stripes.
	 */
	struct psi_deal *twin;
	size_t stripes; /* psi_deal_reserve chooses, if it is 0 */

	/* The rest is set by the calls. */
	size_t *starts; /* of each bucket, and then the end */
	struct psi_portion *portions;
	unsigned char *buffers;
	unsigned char *scratch; /* each seat is as large as a buffer */
	size_t *block_list;
	struct psi_blocks blocks;
	atomic_size_t side_used;
};

/* Lays the deal out in memory: two buffers for each stripe and bucket, and 8 bytes a block. */
int psi_deal_reserve(struct psi_deal *deal, struct psi_buffer *memory);
/* Returns false if it was stopped; the rows are then all in the array. */
bool psi_deal(struct psi_deal *deal);

static inline size_t psi_deal_index(const struct psi_deal *deal, size_t stripe, size_t bucket)
{
	return stripe * deal->splitter->bucket_count + bucket;
}

/* A block ends where its buffer does. */
static inline const unsigned char *psi_block_in(const struct psi_deal *deal,
						const unsigned char *buffers, size_t index)
{
	return buffers + (index + 1) * deal->buffer_bytes - deal->blocks.block_bytes;
}

/* The rows of a portion that fill no block. */
static inline struct psort_slice psi_buffered(const struct psi_deal *deal, size_t index)
{
	return (struct psort_slice){ psi_block_in(deal, deal->buffers, index),
				     deal->portions[index].count % deal->block_rows *
					     deal->row_size };
}

#endif
