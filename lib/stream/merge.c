/*
 * A step refills the windows on all lanes. Of the runs that go on beyond their windows, the one
 * whose window ends first gives a bound: no row that is still in the file precedes its last. All
 * rows up to that bound are merged.
 */
#include "stream/merge.h"

#include "engine/engine.h"
#include "engine/merge.h"
#include "engine/unique.h"
#include "merge/runs.h"

#include <errno.h>

/* Windows that stay in the cache are merged fastest, and larger ones are read with fewer seeks. */
enum { WINDOWS_BYTES = 8 << 20, WINDOW_BYTES = 256 << 10 };

/* Cutting so many runs costs more than sorting their rows afresh. */
enum { SORTED_MIN_PIECES = 64 };

/* Reading so many bytes costs about as much as sorting a row. */
enum { ROW_COST_BYTES = 64 };

static int start(struct psi_merger *merger, size_t count)
{
	psi_merger_free(merger);
	merger->windows = psi_allocate(merger->layout->allocator, count, sizeof *merger->windows);
	merger->pieces = psi_allocate(merger->layout->allocator, count, sizeof *merger->pieces);
	merger->taken = psi_allocate(merger->layout->allocator, 2 * count, sizeof *merger->taken);
	merger->count = count;
	merger->rows_left = 0;
	return merger->windows && merger->pieces && merger->taken ? 0 : -ENOMEM;
}

int psi_merge_stored(struct psi_merger *merger, const struct psi_stored_run *runs, size_t count,
		     unsigned char *memory, size_t bytes)
{
	const struct psi_layout *const layout = merger->layout;
	size_t spare = psi_windows_share(bytes);
	const int err = start(merger, count);

	if (err)
		return err;
	for (size_t i = 0; i < count; i++)
		spare -= psi_window_need(merger->file, layout, &runs[i]);
	spare = count ? psi_min(spare / count, psi_max(WINDOW_BYTES, WINDOWS_BYTES / count)) / 64 *
				64 :
			0;
	for (size_t i = 0; i < count; i++) {
		const size_t size = psi_window_need(merger->file, layout, &runs[i]) + spare;

		merger->windows[i] = psi_window_on(layout, &runs[i], memory, size);
		merger->rows_left += runs[i].rows;
		memory += size;
		bytes -= size;
	}
	merger->out = memory;
	merger->out_rows = bytes / layout->row_size;
	return 0;
}

int psi_merge_loaded(struct psi_merger *merger, const struct psort_run *runs, size_t count,
		     unsigned char *memory, size_t bytes)
{
	const int err = start(merger, count);

	for (size_t i = 0; i < count && !err; i++) {
		merger->windows[i].left = runs[i];
		merger->rows_left += runs[i].count;
	}
	merger->out = memory;
	merger->out_rows = bytes / merger->layout->row_size;
	return err;
}

void psi_merger_free(struct psi_merger *merger)
{
	psi_release(merger->windows);
	psi_release(merger->pieces);
	psi_release(merger->taken);
}

struct step {
	struct psi_merger *merger;
	struct psi_sort sort;
};

static bool needs_refill(const struct psi_window *window)
{
	return window->rows_beyond && window->left.count <= window->rows_loaded / 2;
}

static void refill_task(void *context, unsigned lane, size_t task)
{
	struct step *const step = context;
	const struct psi_merger *const merger = step->merger;

	(void)lane;
	if (!psi_stopped(&step->sort))
		psi_stop_on(&step->sort, psi_window_refill(&merger->windows[merger->taken[task]],
							   merger->file, merger->layout));
}

static void refill(struct step *step)
{
	const struct psi_merger *const merger = step->merger;
	size_t count = 0, bytes = 0;

	for (size_t i = 0; i < merger->count; i++) {
		if (needs_refill(&merger->windows[i])) {
			merger->taken[count++] = i;
			bytes += merger->windows[i].room;
		}
	}

	const struct psi_context context = psi_sort_context(
		&step->sort,
		psi_max(bytes / ROW_COST_BYTES, merger->count > 1 ? (size_t)merger->rows_left : 0));

	if (count)
		psi_run(&context, count, refill_task, step);
}

static const unsigned char *row_of(const struct psi_merger *merger, struct psort_run run, size_t i)
{
	return (const unsigned char *)run.rows + i * merger->layout->row_size;
}

/* How many of the run's rows precede the bound. Ties do if the run comes before the bound's. */
static size_t rows_before(const struct psi_merger *merger, struct psort_run run,
			  const unsigned char *bound, bool earlier)
{
	const struct psi_comparer *const comparer = &merger->layout->order.comparer;
	size_t low = 0, high = run.count;

	/* The first probe is the first row, which decides it for runs that do not overlap. */
	for (size_t middle = 0; low < high; middle = low + (high - low) / 2) {
		const unsigned char *const row = row_of(merger, run, middle);

		if (earlier ? !psi_after(comparer, row, bound) : psi_after(comparer, bound, row))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Sets pieces to the rows of each window that lie within the bound, and returns their sum. */
static size_t find_pieces(const struct psi_merger *merger)
{
	const unsigned char *bound = NULL;
	size_t bounding = 0, total = 0;

	for (size_t i = 0; i < merger->count; i++) {
		const struct psi_window *const window = &merger->windows[i];
		const unsigned char *const last =
			window->rows_beyond ? row_of(merger, window->left, window->left.count - 1) :
					      NULL;

		if (last && (!bound || psi_after(&merger->layout->order.comparer, bound, last))) {
			bound = last;
			bounding = i;
		}
	}
	for (size_t i = 0; i < merger->count; total += merger->pieces[i++].count) {
		merger->pieces[i] = merger->windows[i].left;
		if (bound && i != bounding)
			merger->pieces[i].count =
				rows_before(merger, merger->pieces[i], bound, i < bounding);
	}
	return total;
}

static void take_rows(struct psi_merger *merger, struct psort_run *left, size_t count)
{
	*left = (struct psort_run){ row_of(merger, *left, count), left->count - count };
	merger->rows_left -= count;
}

/* Leaves in pieces only those with rows, and returns their number. */
static size_t take_pieces(struct psi_merger *merger, size_t *total)
{
	size_t count = 0, longest = 0;

	for (size_t i = 0; i < merger->count; i++)
		longest = psi_max(longest, merger->taken[i] = merger->pieces[i].count);
	if (*total > psi_max(longest, merger->out_rows))
		psi_cut_runs(&merger->layout->order, merger->pieces, merger->count,
			     *total = merger->out_rows, merger->taken,
			     merger->taken + merger->count);
	for (size_t i = 0; i < merger->count; i++) {
		struct psort_run *const left = &merger->windows[i].left;

		if (merger->taken[i]) {
			merger->pieces[count++] =
				(struct psort_run){ left->rows, merger->taken[i] };
			take_rows(merger, left, merger->taken[i]);
		}
	}
	return count;
}

static void merge_pieces(struct step *step, size_t count, size_t total)
{
	struct psi_merger *const merger = step->merger;
	const struct psi_order *const order = &merger->layout->order;
	const struct psi_range range = { .sort = &step->sort,
					 .context = psi_sort_context(&step->sort, total),
					 .order = order,
					 .rows = merger->out,
					 .count = total,
					 .shared = psi_stream_start(order) };

	if (count >= SORTED_MIN_PIECES && order->key_count &&
	    order->row_size <= PSI_ENGINE_ROW_MAX_BYTES) {
		for (size_t i = 0, at = 0; i < count; at += merger->pieces[i++].count)
			memcpy(psi_range_row(&range, at), merger->pieces[i].rows,
			       merger->pieces[i].count * order->row_size);
		psi_sort_range(range);
	} else {
		psi_merge_into(&range, merger->pieces, count);
	}
	merger->merged =
		(struct psort_run){ merger->out, merger->unique ? psi_keep_unique(&range) : total };
}

/* A row that ties with the last merged one can only be the next of its run, and in its window. */
static void drop_ties(struct psi_merger *merger)
{
	const unsigned char *const last = row_of(merger, merger->merged, merger->merged.count - 1);

	for (size_t i = 0; i < merger->count; i++) {
		struct psort_run *const left = &merger->windows[i].left;

		if (left->count && !psi_after(&merger->layout->order.comparer, left->rows, last))
			take_rows(merger, left, 1);
	}
}

int psi_merge_step(struct psi_merger *merger, const struct psi_setting *setting)
{
	struct step step; /* not cleared, as it is mostly room for a message */

	step.merger = merger;
	psi_sort_begin(&step.sort, setting, 0);
	refill(&step);
	if (!psi_stopped(&step.sort)) {
		size_t total = find_pieces(merger);
		const size_t count = take_pieces(merger, &total);

		merger->merged = merger->pieces[0];
		if (count > 1)
			merge_pieces(&step, count, total);
	}
	if (merger->unique && !psi_stopped(&step.sort))
		drop_ties(merger);
	return psi_sort_end(&step.sort);
}
