/* One sort in progress, as the engine's stages share it: its lanes, its failure and its events. */
#ifndef PSI_ENGINE_STATE_H
#define PSI_ENGINE_STATE_H

#include "engine/workspace.h"
#include "os/error.h"
#include "sort/chunk.h"

/* Moving this many bytes costs about as much as sorting a row of the cheapest kind. */
enum { PSI_ROW_COST_BYTES = 128 };

struct psi_sort;

/* A way to sort chunks somewhere other than on the lane. */
struct psi_chunk_sorter {
	/* Refuses rows that it could never sort. It sees every row before any moves. */
	int (*vet)(void *context, const struct psi_order *order, const unsigned char *rows,
		   size_t first, size_t count);
	/*
	 * Fills the start of work, two words a row, with the chunk's stable order and returns 0, or
	 * returns -errno, or returns how many pieces a chunk that is too large must be split into.
	 */
	int (*sort)(void *context, struct psi_sort *sort, unsigned lane,
		    const struct psi_chunk *chunk, size_t rank, uint64_t *work);
	void *context;
	size_t chunk_rows; /* the size that suits it */
};

/* Where and how a sort runs. Any of it may be zero. */
struct psi_setting {
	struct psi_context context; /* with 0 lanes: the default, in a pool of the sort's own */
	struct psi_workspace *workspace;
	const struct psi_tuning *tuning;
	const struct psi_chunk_sorter *sorter;
	void *job_context; /* for its events */
};

struct psi_sort {
	struct psi_setting setting; /* with a workspace and a stop */
	const struct psi_tuning *tuning;
	struct psi_pool *own_pool;
	atomic_bool own_stop;
	atomic_bool failed;
	int cancel_state;
	size_t rows_total;
	size_t rows_done;
	struct psi_workspace own_workspace;
	struct psi_result failure; /* the first */
};

/* Which rows must reach their exact place: those from first to end, or some of those. */
struct psi_ranks {
	size_t first;
	size_t end;
	/* If set, the rows need only lie between the right cuts. Returns the first after a rank. */
	size_t (*next_cut)(const struct psi_ranks *ranks, size_t rank);
};

/* Some of the rows, and the lanes that work on them. */
struct psi_range {
	struct psi_sort *sort;
	struct psi_context context;
	const struct psi_order *order;
	unsigned char *rows;
	size_t count;
	size_t rank;		       /* of its first row */
	const struct psi_ranks *ranks; /* NULL: all matter */
	struct psi_place shared;       /* the rows' streams agree before it */
	uint64_t seed;		       /* of its samples */
	unsigned poor_splits;	       /* it is the product of so many that hardly shrank it */
	bool inner;		       /* it has one lane, and others work beside it */
	bool unvetted;
	bool provisional; /* its rows will move again, so they do not count as placed */
};

/* A sort lasts from one of these to the other, on one thread. The end gives its result. */
void psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows_total);
int psi_sort_end(struct psi_sort *sort);

/* Its context, with as many lanes as so many rows of the cheapest kind keep busy. */
struct psi_context psi_sort_context(struct psi_sort *sort, size_t rows);

static inline struct psi_lane *psi_lane_of(const struct psi_sort *sort, unsigned lane)
{
	return psi_workspace_lane(sort->setting.workspace, lane - sort->setting.context.lane);
}

/* Memory for a step that all the range's lanes take together. */
static inline struct psi_buffer *psi_range_memory(const struct psi_range *range)
{
	return range->inner ? &psi_lane_of(range->sort, range->context.lane)->split :
			      &range->sort->setting.workspace->shared;
}

/* Stops the sort if err is an error, whose message is this thread's. Returns whether it is. */
bool psi_stop_on(struct psi_sort *sort, int err);

/* Whether the sort has failed or been cancelled. */
static inline bool psi_stopped(const struct psi_sort *sort)
{
	return *sort->setting.context.stop;
}

/* The time, or 0 if nobody observes. */
static inline uint64_t psi_event_clock(const struct psi_sort *sort)
{
	return sort->setting.context.observer ? psi_now_ns() : 0;
}

/* Has the observer, if any, see the event soon. An end_ns of 0 means now. */
void psi_report(struct psi_sort *sort, struct psort_event event);
/* Reports a step that began at start_ns and belongs to no chunk. A placing counts as done. */
void psi_report_step(const struct psi_range *range, enum psort_phase phase, unsigned lane,
		     size_t rows, uint64_t start_ns);
/* Reports a step on the whole range, as a chunk. */
void psi_report_chunk(const struct psi_range *range, enum psort_phase phase, uint64_t start_ns);

/* Runs tasks on the range's lanes, and then shows the events that those hold. */
void psi_range_run(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context);
/* The same by psi_run_short, for tasks of up to task_rows rows. */
void psi_range_scan(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context);
/* Some of its rows, with as many of its lanes as they keep busy. */
struct psi_range psi_range_part(const struct psi_range *range, size_t first, size_t count);
/* Some of its rows, for one lane to work on in a task. */
struct psi_range psi_range_for_lane(const struct psi_range *range, size_t first, size_t count,
				    unsigned lane);
/* Whether anyone would notice if some of its rows kept their order. */
bool psi_order_matters(const struct psi_range *range, size_t first, size_t count);
/* A seed that the author of the input cannot know. */
uint64_t psi_secret_seed(const struct psi_sort *sort);

static inline unsigned char *psi_range_row(const struct psi_range *range, size_t i)
{
	return range->rows + i * range->order->row_size;
}

/* A scan takes its rows in tasks of task_rows. */
static inline size_t psi_scan_tasks(const struct psi_range *range)
{
	return psi_divide_up(range->count, range->sort->tuning->task_rows);
}

/* Sets the first row of a task of a scan, and returns how many it has. */
static inline size_t psi_scan_rows(const struct psi_range *range, size_t task, size_t *first)
{
	*first = task * range->sort->tuning->task_rows;
	return psi_min(range->sort->tuning->task_rows, range->count - *first);
}

#endif
