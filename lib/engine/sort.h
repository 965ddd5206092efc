/* One sort in progress, as the engine's stages share it. */
#ifndef PSI_ENGINE_SORT_H
#define PSI_ENGINE_SORT_H

#include "engine/engine.h"

struct psi_sort {
	const struct psi_request *request;
	struct psi_order order;
	struct psi_workspace *workspace;
	unsigned char *rows; /* the caller's, or for an argsort their addresses */
	size_t limit;
	atomic_bool failed;
	struct psi_result failure; /* the first */
	pthread_mutex_t observer_lock;
	size_t rows_done;
};

/* Some of the rows, and the lanes that work on them. */
struct psi_range {
	struct psi_sort *sort;
	size_t first;
	size_t count;
	unsigned lane; /* the calling thread's; 0 if there are several */
	unsigned lanes;
	unsigned splits; /* how many it is the product of */
};

static inline unsigned char *psi_range_rows(const struct psi_range *range)
{
	return range->sort->rows + range->first * range->sort->order.row_size;
}

static inline bool psi_cancelled(const struct psi_sort *sort)
{
	return sort->request->cancelled && *sort->request->cancelled;
}

/* Stops the sort if err is an error, whose message is this thread's. Returns whether it is. */
bool psi_stop_on(struct psi_sort *sort, int err);

/* How many lanes count rows of this size keep busy. */
size_t psi_lanes_wanted(size_t count, size_t row_size);
/* As many of those as there are, starting threads if the workspace has no pool yet. */
unsigned psi_workspace_lanes(struct psi_workspace *workspace, size_t wanted);

typedef void psi_task_fn(void *context, unsigned lane, size_t task);

/* Runs every task, even after a stop. A free lane takes the next. */
void psi_run_tasks(struct psi_pool *pool, unsigned lanes, size_t tasks, psi_task_fn *run,
		   void *context);
/* The same on a range's lanes. */
void psi_range_run(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context);
/* Into how many stripes to cut a pass over the range. */
size_t psi_stripe_count(const struct psi_range *range);

/* Reports a step that began at start_ns and belongs to no chunk. A placing counts as done. */
void psi_report_step(struct psi_sort *sort, enum psort_phase phase, unsigned lane, size_t rows,
		     uint64_t start_ns);
/* Checks rows of the range that nothing has read yet. Returns whether they are good. */
bool psi_vet(const struct psi_range *range, size_t first, size_t count);

/* The stages. Each leaves every row in the array, however it ends. */

/* Finishes a range that is sorted or reversed. Returns whether nothing is left to do. */
bool psi_look(const struct psi_range *range);
/* Sorts a range that may be too large for a chunk, which takes at least so many pieces. */
void psi_split_and_sort(const struct psi_range *range, size_t pieces);
/*
 * Sorts a range whose rows are in scratch into the array, or just copies it if it is in order.
 * next is the lane's next chunk, or empty.
 */
void psi_finish_chunk(const struct psi_range *range, bool in_order, struct psi_chunk next);
/* Whether the rows are bare numbers, for psi_sort_numbers. */
bool psi_are_numbers(const struct psi_sort *sort);
void psi_sort_numbers(const struct psi_range *range);

#endif
