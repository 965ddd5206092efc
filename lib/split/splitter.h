/*
 * The splitter: cuts the range of keys into buckets, and says which bucket a row is in.
 *
 * It goes by a window of each row's key bytes, or else by comparing the row with pivots. A window
 * or a pivot that is frequent gets a bucket of its own.
 */
#ifndef PSI_SPLIT_SPLITTER_H
#define PSI_SPLIT_SPLITTER_H

#include "executor/memory.h"
#include "order/key_bytes.h"

/* The buckets that may be asked for. There may be up to two more. */
enum { PSI_BUCKETS_WANTED_MAX = 4096 };

struct psi_sampling {
	const struct psi_allocator *allocator;
	const struct psi_order *order;
	const unsigned char *rows;
	size_t count;
	struct psi_place shared; /* the rows' key bytes agree before it */
	bool by_comparing;
	size_t buckets; /* 2 to count */
	size_t first;	/* ranks well outside first to end need no buckets of their own */
	size_t end;
	uint64_t seed;
	/* May be NULL. Sees a sampled row before its keys are read. Returns whether to go on. */
	bool (*vet)(const void *context, size_t first, size_t count);
	const void *context;
};

/* It holds copies of the rows that it needs. */
struct psi_splitter {
	const struct psi_order *order;
	struct psi_place shared;
	size_t bucket_count;
	bool *uniform; /* for each bucket: it holds one window, or the ties of one pivot */
	size_t samples;

	/* With windows. The first and last bucket are for rows that lack the model's prefix. */
	struct psi_reading reading;
	uint64_t *bounds; /* bucket i holds the windows up to bounds[i]; NULL with pivots */
	uint16_t *cells;  /* the first bucket of each equal share of the windows from low on */
	uint64_t low;
	size_t last_cell;
	unsigned shift;
	unsigned steps; /* of the search that follows */

	/* With pivots, each has a cell: the bucket of the rows before it. */
	struct psi_buffer copies; /* the pivots, or the model, or empty */
	size_t pivot_count;
};

/* Fails for memory, or with -ECANCELED if vet says so, and needs freeing even then. */
int psi_splitter_init(struct psi_splitter *splitter, const struct psi_sampling *sampling);
void psi_splitter_free(struct psi_splitter *splitter);

/* Writes the bucket of each of up to PSI_BATCH_MAX_ROWS rows. */
void psi_classify(const struct psi_splitter *splitter, const unsigned char *rows, size_t count,
		  uint16_t *buckets);
/* Whether the rows of a bucket are known to tie. */
bool psi_bucket_is_tied(const struct psi_splitter *splitter, size_t bucket);
/* The place before which the rows of a bucket agree, given one of them. */
struct psi_place psi_bucket_shares(const struct psi_splitter *splitter, size_t bucket,
				   const unsigned char *row);

#endif
