/*
 * A range is what each step of the engine takes: some neighbouring rows of the array, their order,
 * and the lanes that may work on them. It is a small value, so a step makes the ranges for the next
 * one by copying its own.
 *
 * The rank of a row is its position in the sorted array. Every row before a range sorts before it,
 * and every row after it sorts after it, so sorting a range gives its rows their final ranks.
 */
#ifndef PSI_ENGINE_RANGE_H
#define PSI_ENGINE_RANGE_H

#include "engine/state.h"

/*
 * The ranks that the caller cares about. The first ten rows are { 0, 10 }, and the median of 101 is
 * { 50, 51 }. Rows of other ranks need only end up on the right side of these.
 */
struct psi_ranks {
	size_t first;
	size_t end;
	/*
	 * Set by psort_split, whose rows need only lie between the right two cuts. It returns the
	 * first cut after a rank.
	 */
	size_t (*next_cut)(const struct psi_ranks *ranks, size_t rank);
};

struct psi_range {
	struct psi_sort *sort;
	struct psi_context context; /* its lanes */
	const struct psi_order *order;
	unsigned char *rows;
	size_t count;
	size_t rank;		       /* of its first row */
	const struct psi_ranks *ranks; /* NULL: all matter */
	bool inner;		       /* it has one lane, while other lanes work on other ranges */
	bool unvetted;		       /* its keys may be invalid; see vet.h */
	bool provisional; /* its rows will move again, so events do not count them as placed */
};

static inline unsigned char *psi_range_row(const struct psi_range *range, size_t i)
{
	return range->rows + i * range->order->row_size;
}

/* Some of the range's rows, with as many of its lanes as those rows keep busy. */
struct psi_range psi_range_part(const struct psi_range *range, size_t first, size_t count);
/* Some of the range's rows, for one lane to work on within a task. */
struct psi_range psi_range_for_lane(const struct psi_range *range, size_t first, size_t count,
				    unsigned lane);
/* Whether the caller would notice if some of the range's rows were left unsorted. */
bool psi_order_matters(const struct psi_range *range, size_t first, size_t count);

/* Memory for a step that all the range's lanes take together. It lasts until their next step. */
static inline struct psi_buffer *psi_range_memory(const struct psi_range *range)
{
	return range->inner ? &psi_lane_of(range->sort, range->context.lane)->split :
			      &range->sort->setting.workspace->shared;
}

/* Runs tasks on the range's lanes, and then shows the events that the lanes have held back. */
void psi_range_run(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context);
/* The same for a scan, whose tasks are short and may not be worth a thread (psi_run_short). */
void psi_range_scan(const struct psi_range *range, size_t tasks, psi_task_fn *run, void *context);

/* How many tasks a scan of all the range's rows has. */
static inline size_t psi_scan_tasks(const struct psi_range *range)
{
	return psi_divide_up(range->count, range->sort->tuning->task_rows);
}

/* Sets the first row of one of those tasks, and returns how many rows the task has. */
static inline size_t psi_scan_rows(const struct psi_range *range, size_t task, size_t *first)
{
	*first = task * range->sort->tuning->task_rows;
	return psi_min(range->sort->tuning->task_rows, range->count - *first);
}

/* Reports a step that began at start_ns and belongs to no chunk. Placed rows count as progress. */
void psi_report_step(const struct psi_range *range, enum psort_phase phase, unsigned lane,
		     size_t rows, uint64_t start_ns);
/* Reports rows that turn out to be in their places already. */
void psi_report_placed(const struct psi_range *range, size_t rows);
/* Reports a step on the whole range, as a chunk. */
void psi_report_chunk(const struct psi_range *range, enum psort_phase phase, uint64_t start_ns);

#endif
