/*
 * Finds how many rows each of k sorted runs gives to the first rows of their merge, without merging
 * them. Cuts at several ranks let each lane merge its own part of the output.
 *
 * Taking the least row again and again would cost as much as the merge. So rows are taken a step of
 * many at a time, always from the run whose step ends on the least row, which a heap finds. At most
 * k steps of rows precede that row, so the whole step belongs to the cut as long as k steps of rows
 * are still wanted. Then the step is halved. In all that takes O(k log k log n) comparisons.
 *
 *	run 0	| taken     | step * |		The heap holds the rows marked *. Whichever is
 *	run 1	| taken | step * |		least, its whole step is taken.
 *	run 2	|       taken | step * |
 *
 * Between steps, every row that has been taken belongs to the cut. Of rows that tie, the one in the
 * earlier run counts as less, which makes the merge stable.
 */
#include "merge/runs.h"

struct cutter {
	const struct psi_order *order;
	const struct psort_run *runs;
	size_t *taken;
	size_t step;
	size_t *heap; /* the runs that have a step left */
	size_t heap_count;
};

static inline const unsigned char *end_of_step(const struct cutter *cutter, size_t run)
{
	return (const unsigned char *)cutter->runs[run].rows +
	       (cutter->taken[run] + cutter->step - 1) * cutter->order->row_size;
}

static inline bool precedes(const struct cutter *cutter, size_t a, size_t b)
{
	const size_t earlier = psi_min(a, b), later = psi_max(a, b);

	return psi_after(&cutter->order->comparer, end_of_step(cutter, earlier),
			 end_of_step(cutter, later)) == (a == later);
}

static void sift_down(const struct cutter *cutter, size_t at)
{
	size_t *const heap = cutter->heap;
	const size_t run = heap[at];

	for (size_t child; (child = 2 * at + 1) < cutter->heap_count; at = child) {
		child += child + 1 < cutter->heap_count &&
			 precedes(cutter, heap[child + 1], heap[child]);
		if (!precedes(cutter, heap[child], run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

static bool has_step(const struct cutter *cutter, size_t run)
{
	return cutter->runs[run].count - cutter->taken[run] >= cutter->step;
}

void psi_cut_runs(const struct psi_order *order, const struct psort_run *runs, size_t run_count,
		  size_t rank, size_t *taken, size_t *heap)
{
	struct cutter cutter = { order, runs, memset(taken, 0, run_count * sizeof *taken),
				 0,	heap, 0 };

	while (rank) {
		cutter.step = psi_max(1, rank / (2 * run_count));
		cutter.heap_count = 0;
		for (size_t run = 0; run < run_count; run++) {
			if (has_step(&cutter, run)) {
				__builtin_prefetch(end_of_step(&cutter, run));
				heap[cutter.heap_count++] = run;
			}
		}
		for (size_t at = cutter.heap_count / 2; at--;)
			sift_down(&cutter, at);
		for (const size_t least = cutter.step > 1 ? run_count * cutter.step : 1;
		     rank >= least;) {
			PSI_ASSERT(cutter.heap_count && has_step(&cutter, *heap));
			taken[*heap] += cutter.step;
			rank -= cutter.step;
			if (!has_step(&cutter, *heap))
				*heap = heap[--cutter.heap_count];
			sift_down(&cutter, 0);
		}
	}
}

void psi_mend_cut(const size_t *earlier, size_t *taken, size_t run_count)
{
	size_t excess = 0;

	for (size_t run = 0; run < run_count; run++) {
		excess += earlier[run] - psi_min(earlier[run], taken[run]);
		taken[run] = psi_max(earlier[run], taken[run]);
	}
	for (size_t run = 0; excess; run++) {
		PSI_ASSERT(run < run_count);

		const size_t given_back = psi_min(excess, taken[run] - earlier[run]);

		taken[run] -= given_back;
		excess -= given_back;
	}
}
