/*
 * Finishes sorted and reversed input in a pass or two. Other input costs a few comparisons, since
 * every lane stops at the first disorder that any finds.
 */
#include "engine/sort.h"
#include "sort/move.h"

#include <stdlib.h>

/* Pairs of neighbours in one block, whose ties fit a word; and blocks in one task. */
enum { BLOCK_PAIRS = 64, TASK_BLOCKS = 256, TASK_PAIRS = BLOCK_PAIRS * TASK_BLOCKS };

struct look {
	const struct psi_range *range;
	bool descending;
	atomic_bool disordered;
	uint64_t *ties; /* if descending: bit i says that rows i and i + 1 tie */
};

/* Returns whether the pairs from first on run the expected way. */
static bool scan_block(const struct look *look, size_t first, size_t pairs)
{
	const struct psi_order *const order = &look->range->sort->order;
	const struct psi_comparer comparer = order->comparer;
	const size_t size = order->row_size;
	const unsigned char *row = psi_range_rows(look->range) + first * size;
	uint64_t ties = 0;

	if (!psi_vet(look->range, first, pairs + 1))
		return false;
	if (!look->descending)
		return psi_count_rising(order, row, pairs + 1) > pairs;
	for (size_t i = 0; i < pairs; i++, row += size) {
		const int sign = psi_sign(&comparer, row, row + size);

		psi_prefetch_beyond(row, PSI_SCAN_PREFETCH_BYTES);
		if (sign < 0)
			return false;
		ties |= (uint64_t)!sign << i;
	}
	if (look->ties)
		look->ties[first / BLOCK_PAIRS] = ties;
	return true;
}

static void scan_task(void *context, unsigned lane, size_t task)
{
	struct look *const look = context;
	struct psi_sort *const sort = look->range->sort;
	const size_t first = task * TASK_PAIRS;
	const size_t end = psi_min(first + TASK_PAIRS, look->range->count - 1);

	if (look->disordered || psi_stopped(sort))
		return;

	const uint64_t start_ns = psi_event_clock(sort);

	for (size_t at = first; at < end && !look->disordered; at += BLOCK_PAIRS)
		if (!scan_block(look, at, psi_min(BLOCK_PAIRS, end - at)))
			look->disordered = true;
	psi_report_step(sort, PSORT_PHASE_LOOK, lane, end - first, start_ns);
}

/* The first pair from at on whose bit is as wanted, or end. */
static size_t find_bit(const uint64_t *bits, size_t at, size_t end, bool wanted)
{
	for (; at < end; at = (at | 63) + 1) {
		const uint64_t word = (wanted ? bits[at / 64] : ~bits[at / 64]) >> at % 64;

		if (word)
			return psi_min(end, at + (size_t)__builtin_ctzll(word));
	}
	return end;
}

/* Reverses each run of ties that starts in this task, so that reversing all restores its order. */
static void reverse_ties_task(void *context, unsigned lane, size_t task)
{
	const struct look *const look = context;
	const size_t size = look->range->sort->order.row_size, pairs = look->range->count - 1;
	const size_t end = psi_min((task + 1) * TASK_PAIRS, pairs);
	unsigned char *const rows = psi_range_rows(look->range);
	size_t at = task ? find_bit(look->ties, task * TASK_PAIRS - 1, end, false) : 0;

	(void)lane;
	while ((at = find_bit(look->ties, at, end, true)) < end &&
	       !psi_cancelled(look->range->sort)) {
		const size_t last = find_bit(look->ties, at, pairs, false);

		psi_swap_mirrored(rows + at * size, rows + (last + 1) * size, (last + 1 - at) / 2,
				  size);
		at = last;
	}
}

static void reverse_task(void *context, unsigned lane, size_t task)
{
	const struct psi_range *const range = ((const struct look *)context)->range;
	const size_t size = range->sort->order.row_size, first = task * TASK_PAIRS;
	unsigned char *const rows = psi_range_rows(range);

	(void)lane;
	if (!psi_cancelled(range->sort))
		psi_swap_mirrored(rows + first * size, rows + (range->count - first) * size,
				  psi_min(TASK_PAIRS, range->count / 2 - first), size);
}

bool psi_look(const struct psi_range *range)
{
	struct psi_sort *const sort = range->sort;
	const unsigned char *const rows = psi_range_rows(range);
	const size_t pairs = range->count - 1, tasks = psi_divide_up(pairs, TASK_PAIRS);
	struct look look = { .range = range };

	if (!psi_vet(range, 0, 1) || !psi_vet(range, pairs, 1))
		return true;
	look.descending = pairs && psi_after(&sort->order.comparer, rows,
					     rows + pairs * sort->order.row_size);
	/* Most input is found out here, before any lane wakes. */
	if (!scan_block(&look, 0, psi_min(pairs, BLOCK_PAIRS)))
		return psi_stopped(sort);
	if (look.descending) {
		look.ties = malloc(psi_divide_up(pairs, BLOCK_PAIRS) * sizeof *look.ties);
		if (!look.ties)
			return false;
	}
	psi_range_run(range, tasks, scan_task, &look);

	const uint64_t start_ns = psi_event_clock(sort);

	/* A failure elsewhere does not interrupt this: psort_qsort relies on the order of ties. */
	if (look.descending && !look.disordered && !psi_stopped(sort)) {
		psi_range_run(range, tasks, reverse_ties_task, &look);
		psi_range_run(range, psi_divide_up(range->count / 2, TASK_PAIRS), reverse_task,
			      &look);
	}
	free(look.ties);
	if (!look.disordered && !psi_stopped(sort))
		psi_report_step(sort, PSORT_PHASE_PLACE, range->lane, range->count, start_ns);
	return !look.disordered || psi_stopped(sort);
}
