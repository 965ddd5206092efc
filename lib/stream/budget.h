/*
 * How a stream divides its memory. Each lane has a share to work in, and there is one more share
 * for the load that is being pushed or the batch that is being read. The rest, the arena, holds
 * runs.
 *
 * Sizes of work are weights. A row weighs what it takes in a lane's memory while it is sorted: its
 * texts, its keys, its copies and the sorter's words.
 */
#ifndef PSI_STREAM_BUDGET_H
#define PSI_STREAM_BUDGET_H

#include "os/base.h"

/* The sizes in which runs are written, so that a lane with some share can merge many. */
struct psi_sizes {
	size_t share;
	size_t block_weight;
	size_t block_rows;
	size_t index_bytes;   /* of a segment, unless its one row is longer */
	size_t segment_bytes; /* of its blocks */
};

struct psi_budget {
	size_t bytes;
	size_t row_max_bytes; /* that a push takes */
	size_t arena_bytes;
	unsigned lanes;
	unsigned benches; /* the shares that threads work in */
	/*
	 * A small arena holds few runs, so that merging them on their way to the disk would gain
	 * little. Once it overflows it is given up, and the lanes share the whole budget.
	 */
	bool gives_up_arena;
	struct psi_sizes in_memory;
	struct psi_sizes on_disk;
};

/* wanted_bytes may be 0. Without may_ask, a given size is not held against the system's limits. */
int psi_budget_init(struct psi_budget *budget, size_t wanted_bytes, unsigned lanes, bool packs,
		    bool may_ask);
int psi_refuse_row(const struct psi_budget *budget, size_t row_bytes);

#endif
