/*
 * How a stream divides its memory; budget.c has the reasons.
 *
 * The size of a piece of work is its "weight": the bytes that its rows take on a bench while they
 * are sorted. That counts their texts, their key bytes, their copies and the sorter's words.
 */
#ifndef PSI_STREAM_BUDGET_H
#define PSI_STREAM_BUDGET_H

#include "os/base.h"

enum { PSI_BUDGET_MIN_BYTES = 1 << 20 };

/* The size of a bench, and sizes for runs such that one bench can merge many of them. */
struct psi_sizes {
	size_t share;	      /* the weight that one bench may hold */
	size_t block_weight;  /* the most for one block, with its fence */
	size_t block_rows;    /* likewise */
	size_t index_bytes;   /* the most for a segment's index, unless one fence is longer */
	size_t segment_bytes; /* a segment ends once its blocks take this much */
};

struct psi_budget {
	size_t bytes;
	size_t row_max_bytes; /* the longest row that a push takes, with its texts */
	size_t arena_bytes;
	unsigned lanes;
	unsigned benches; /* one for each lane, and a spare */
	/* Whether the arena is given up once it has overflowed, in favour of larger shares. */
	bool gives_up_arena;
	struct psi_sizes in_memory; /* while there is an arena, and for runs in it */
	struct psi_sizes on_disk;   /* once it is given up, and for runs on disk */
};

/*
 * wanted_bytes is 0 for the default, or at least PSI_BUDGET_MIN_BYTES. Learning the system's limit
 * reads files. Without may_ask, that is done only for the default.
 */
void psi_budget_init(struct psi_budget *budget, size_t wanted_bytes, unsigned lanes, bool packs,
		     bool may_ask);
/* Fails with -EMSGSIZE, and names the budget that would take such a row. */
int psi_refuse_row(const struct psi_budget *budget, size_t row_bytes);

#endif
