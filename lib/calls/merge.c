/* psort_merge: checks the runs, and merges them, or joins and sorts them where that is faster. */
#include "engine/merge.h"

#include "calls/site.h"
#include "engine/vet.h"
#include "order/check.h"
#include "order/prepare.h"

#include <psort/error.h>
#include <psort/sort.h>

#include <errno.h>

/*
 * Each chunk of a merge is cut from every run, by comparing rows. With many runs, or short ones,
 * that costs more than a sort by keys. A sort by a comparator is slower, so merging pays for
 * longer.
 */
enum { FEW_RUNS = 16, MERGED_MAX_RUNS = 128, MERGED_MIN_ROWS = 2048, COMPARATOR_FACTOR = 4 };

static int in_run(int err, size_t run)
{
	return err ? psi_fail(err, "run %zu: %s", run, psort_last_error()) : 0;
}

static int check_runs(const void *out, const struct psort_run *runs, size_t run_count, size_t size,
		      size_t *total)
{
	if (run_count && !runs)
		return psi_fail(-EINVAL, "runs is NULL, but run_count is %zu", run_count);
	*total = 0;
	for (size_t i = 0; i < run_count; i++) {
		const int err = in_run(psi_array_check(runs[i].rows, runs[i].count, size), i);

		if (err)
			return err;
		*total = psi_min(*total + runs[i].count, (size_t)PTRDIFF_MAX + 1);
	}

	int err = psi_array_check(out, *total, size);

	for (size_t i = 0; i < run_count && !err; i++)
		if (psi_overlap(out, *total * size, runs[i].rows, runs[i].count * size))
			err = psi_fail(-EINVAL, "out overlaps run %zu", i);
	return err;
}

struct merging {
	const struct psi_range *out;
	const struct psort_run *runs;
	size_t pieces; /* of each run to vet, and of the output to copy */
};

static void vet_piece(void *context, unsigned lane, size_t task)
{
	const struct merging *const merging = context;
	const size_t index = task / merging->pieces, piece = task % merging->pieces;
	const struct psort_run run = merging->runs[index];
	const size_t first = psi_share(run.count, merging->pieces, piece);
	const size_t end = psi_share(run.count, merging->pieces, piece + 1);

	(void)lane;
	if (first < end)
		psi_stop_on(merging->out->sort,
			    in_run(psi_order_vet(merging->out->order, run.rows, first, end - first),
				   index));
}

static void join_piece(void *context, unsigned lane, size_t piece)
{
	const struct merging *const merging = context;
	const struct psi_range *const out = merging->out;
	const size_t size = out->order->row_size;
	const size_t end = psi_share(out->count, merging->pieces, piece + 1);
	size_t at = psi_share(out->count, merging->pieces, piece), run_start = 0;

	(void)lane;
	for (const struct psort_run *run = merging->runs; at < end; run_start += run++->count) {
		const size_t stop = psi_min(end, run_start + run->count);

		if (stop <= at)
			continue;
		memcpy(psi_range_row(out, at),
		       (const unsigned char *)run->rows + (at - run_start) * size,
		       (stop - at) * size);
		at = stop;
	}
}

static bool sorting_is_faster(const struct psi_range *out, size_t run_count)
{
	const size_t factor = out->order->key_count ? 1 : COMPARATOR_FACTOR;

	/* Keys that have to be made are made once, by a sort, which then finds the runs. */
	return out->order->needs_widening || run_count > factor * MERGED_MAX_RUNS ||
	       (run_count > FEW_RUNS && out->count / run_count < MERGED_MIN_ROWS / factor);
}

/* Returns whether out has yet to be sorted. */
static bool merge(const struct psi_range *out, const struct psort_run *runs, size_t run_count)
{
	struct psort_run *const filled =
		psi_allocate(out->context.allocator, run_count, sizeof *filled);
	struct merging merging = { out, runs, out->context.lanes };
	size_t count = 0;

	if (psi_order_needs_vetting(out->order))
		psi_range_run(out, run_count * merging.pieces, vet_piece, &merging);
	if (!filled)
		psi_stop_on(out->sort, -ENOMEM);
	for (size_t i = 0; filled && i < run_count; i++)
		if (runs[i].count)
			filled[count++] = runs[i];

	const bool joined = sorting_is_faster(out, count);

	if (!psi_stopped(out->sort) && joined)
		psi_range_run(out, merging.pieces, join_piece, &merging);
	else if (!psi_stopped(out->sort))
		psi_merge_into(out, filled, count);
	psi_release(filled);
	return joined;
}

int psort_merge(void *out, const struct psort_run *runs, size_t run_count,
		const struct psort_order *source)
{
	struct psi_order order;
	struct psi_sort sort;
	size_t total;
	int err = psi_order_check(source, NULL, 0);

	if (!err)
		err = check_runs(out, runs, run_count, source->row_size, &total);
	if (err || !total)
		return err;
	psi_order_init(&order, source, NULL);

	const struct psi_setting setting = psi_plain_setting(source->flags);

	psi_sort_begin(&sort, &setting, total);

	/* Merging a row costs a fraction of sorting it. */
	const bool unsorted =
		merge(&(struct psi_range){ .sort = &sort,
					   .context = psi_sort_context(&sort, total / 4),
					   .order = &order,
					   .rows = out,
					   .count = total },
		      runs, run_count);

	err = psi_sort_end(&sort);
	return err || !unsorted ? err : psort_sort(out, total, source);
}
