/*
 * Reversing a falling run would also reverse the rows that tie. So each group of ties is reversed
 * first, and reversing the whole run then restores their order:
 *
 *	3 2a 2b 1	->	3 2b 2a 1	->	1 2a 2b 3
 *
 * A task reverses the short groups that start among its rows. All lanes share a long one.
 */
#include "engine/reverse.h"

#include "kernel/move.h"

struct reversal {
	const struct psi_range *range;
	size_t first;
	size_t count;
	const uint64_t *ties;
};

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

static void mirror_task(void *context, unsigned lane, size_t task)
{
	const struct reversal *const run = context;
	const struct psi_range *const range = run->range;
	const size_t step = range->sort->tuning->task_rows, done = task * step;
	const size_t count = psi_min(step, run->count / 2 - done);

	(void)lane;
	if (!psi_stopped(range->sort))
		psi_swap_mirrored(psi_range_row(range, run->first + done),
				  psi_range_row(range, run->first + run->count - done), count,
				  range->order->row_size);
}

static void mirror(const struct psi_range *range, size_t first, size_t count)
{
	psi_range_scan(range, psi_divide_up(count / 2, range->sort->tuning->task_rows), mirror_task,
		       &(struct reversal){ range, first, count, NULL });
}

/*
 * Returns the first row of the next group of ties that starts from *at on and before end, or end.
 * Moves *at to its last row, but no further than a group that all the lanes should share.
 */
static size_t next_group(const struct reversal *run, size_t *at, size_t end)
{
	const size_t first = find_bit(run->ties, *at, end, true);
	const size_t most = first + 2 * run->range->sort->tuning->task_rows;

	*at = find_bit(run->ties, first, psi_min(most, run->first + run->count - 1), false);
	return first;
}

static void ties_task(void *context, unsigned lane, size_t task)
{
	const struct reversal *const run = context;
	const struct psi_range *const range = run->range;
	const size_t step = range->sort->tuning->task_rows, start = run->first + task * step;
	const size_t end = psi_min(start + step, run->first + run->count - 1);
	size_t at = task ? find_bit(run->ties, start - 1, end, false) : start;

	(void)lane;
	for (size_t first; !psi_stopped(range->sort) && (first = next_group(run, &at, end)) < end;)
		if (at - first < 2 * step)
			psi_swap_mirrored(psi_range_row(range, first), psi_range_row(range, at + 1),
					  (at + 1 - first) / 2, range->order->row_size);
}

/* A long group covers some whole task, so only the tasks' first pairs need to be tried. */
static void mirror_long_groups(const struct reversal *run)
{
	const size_t step = run->range->sort->tuning->task_rows;
	const size_t end = run->first + run->count - 1;

	for (size_t at = run->first, last = at; at < end; at += step) {
		size_t first = at;

		if (at < last ||
		    find_bit(run->ties, at, psi_min(at + step, end), false) < at + step)
			continue;
		while (first > run->first && run->ties[(first - 1) / 64] >> (first - 1) % 64 & 1)
			first--;
		last = find_bit(run->ties, at, end, false);
		if (last - first >= 2 * step)
			mirror(run->range, first, last + 1 - first);
	}
}

void psi_reverse_run(const struct psi_range *range, size_t first, size_t count,
		     const uint64_t *ties)
{
	struct reversal run = { range, first, count, ties };

	psi_range_scan(range, psi_divide_up(count, range->sort->tuning->task_rows), ties_task,
		       &run);
	mirror_long_groups(&run);
	mirror(range, first, count);
}
