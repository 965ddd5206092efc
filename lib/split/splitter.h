/*
 * The splitter: cuts the range of keys into buckets, and says which bucket a row is in.
 *
 * A row's window of key bytes picks a slot, through a search tree. Most slots are one bucket. Where
 * the sample shows too many rows with one window, the slot holds pivots, which are rows to compare
 * with in full. A pivot that is itself frequent gets a bucket for the rows that tie with it.
 */
#ifndef PSI_SPLIT_SPLITTER_H
#define PSI_SPLIT_SPLITTER_H

#include "order/order.h"
#include "os/memory.h"

/* Buckets are numbered in 16 bits. Frequent keys can make up to three for each one asked for. */
enum { PSI_BUCKETS_WANTED_MAX = 4096 };

struct psi_slot {
	const unsigned char *likely_tie; /* its only pivot, if one call tells a tie with it */
	size_t depth;			 /* the key bytes that its pivots share, or PSI_ALL_EQUAL */
	uint16_t bucket;		 /* its first */
	uint16_t first_pivot;
	uint16_t pivot_count;
};

struct psi_pivot {
	const unsigned char *row;
	uint64_t window; /* at its slot's depth */
	uint16_t bucket; /* of the rows before it; the next holds its ties if it is frequent */
	bool frequent;
};

/* It refers to rows, so it can classify only until they move. */
struct psi_splitter {
	const struct psi_order *order;
	const unsigned char *model; /* a row with the bytes that the whole sample shares */
	size_t depth;		    /* how many those are */
	unsigned levels;
	uint64_t *tree; /* from 1 on, breadth first */
	struct psi_slot *slots;
	struct psi_pivot *pivots; /* and then one that has only the last bucket */
	size_t pivot_count;
	bool *all_tied; /* for each bucket */
	size_t bucket_count;
};

/*
 * Aims at wanted buckets, 2 to count, of the same size, but leaves all that follow the first kept
 * (1 to wanted - 1) as one. Fails only for memory or an invalid row.
 */
int psi_splitter_init(struct psi_splitter *splitter, const struct psi_order *order,
		      const unsigned char *rows, size_t count, size_t wanted, size_t kept);
void psi_splitter_free(struct psi_splitter *splitter);

enum { PSI_CLASSIFY_MAX_ROWS = PSI_WINDOWS_MAX_ROWS };

/* Writes each row's bucket, and counts it in sizes. */
void psi_classify(const struct psi_splitter *splitter, const unsigned char *rows, size_t count,
		  uint16_t *buckets, size_t *sizes);

/* Copies one stripe of rows to their buckets: each to position next[its bucket] of to. */
struct psi_scatter {
	unsigned char *to;
	size_t row_size;
	size_t bucket_count;
	size_t *next;
	/* Set by psi_scatter_combine. */
	unsigned char *buffers;
	const size_t *first;
};

/* Has a stripe of so many rows write past the cache, through memory, if that pays and works. */
void psi_scatter_combine(struct psi_scatter *scatter, size_t rows, struct psi_buffer *memory);
void psi_scatter_rows(const struct psi_scatter *scatter, const unsigned char *rows, size_t count,
		      const uint16_t *buckets);
void psi_scatter_end(const struct psi_scatter *scatter);

#endif
