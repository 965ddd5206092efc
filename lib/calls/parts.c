/*
 * Sorts many parts of an array. A task takes the parts that start among its rows, so tasks are
 * about equally long whatever the parts are, and one lane sorts each such part alone. A part that
 * would keep one lane busy long after the others is left out, and then sorted by all of them.
 */
#include "calls/site.h"
#include "calls/tiny.h"
#include "order/check.h"
#include "sort/numbers.h"

#include <psort/sort.h>

#include <errno.h>

/* One lane sorts a part only if it has at most a quarter of a lane's even share of the rows. */
enum { PARTS_PER_SHARE = 4 };

/* Up to here, looking for runs in numbers costs more than it could save. */
enum { DIRECT_MAX_ROWS = 2048 };

struct parts {
	const size_t *bounds;
	size_t count;
	const struct psi_range *range; /* its first row is that of the first part */
	size_t alone_max_rows;
};

/* The first part that starts at this row of the range or later, or else their count. */
static size_t part_from(const struct parts *parts, size_t row)
{
	size_t low = 0, high = parts->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (parts->bounds[middle] - *parts->bounds < row)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Sorts the part without the engine if it is small, and returns whether it has. */
PSI_INLINE bool sort_small(const struct psi_order *order, const struct psi_numbers *numbers,
			   unsigned char *rows, size_t count)
{
	if (count < 2)
		return true;
	if (numbers && count <= DIRECT_MAX_ROWS &&
	    !(numbers->is_float && numbers->kernel->has_nan(rows, count))) {
		psi_sort_numbers(numbers, rows, count, NULL);
		return true;
	}
	if (!psi_is_tiny(count, order->row_size))
		return false;
	psi_sort_tiny(order, rows, count);
	return true;
}

static void sort_task(void *context, unsigned lane, size_t task)
{
	const struct parts *const parts = context;
	const struct psi_range *const range = parts->range;
	const size_t size = range->order->row_size, *const bounds = parts->bounds;
	const uint64_t start_ns = psi_event_clock(range->sort);
	const bool is_bare = psi_is_bare_number(range->order) && (size == 4 || size == 8) &&
			     (uintptr_t)range->rows % size == 0;
	const struct psi_numbers numbers =
		is_bare ? psi_numbers_of(range->order->keys) : (struct psi_numbers){ 0 };
	size_t from, placed = 0;
	const size_t rows = psi_scan_rows(range, task, &from), end = part_from(parts, from + rows);

	for (size_t i = part_from(parts, from); i < end && !psi_stopped(range->sort); i++) {
		const size_t first = bounds[i] - *bounds, count = bounds[i + 1] - bounds[i];

		/* A sort reads out of order, so the hardware does not prefetch the next parts. */
		for (size_t at = 0; at < psi_min(count * size, 2048); at += 64)
			psi_prefetch_beyond(psi_range_row(range, first), 2048 + at);
		if (count > parts->alone_max_rows)
			continue;
		if (sort_small(range->order, is_bare ? &numbers : NULL, psi_range_row(range, first),
			       count)) {
			placed += count;
		} else {
			struct psi_range part = psi_range_for_lane(range, first, count, lane);

			psi_sort_rows(&part, NULL);
		}
	}
	if (placed)
		psi_report_step(range, PSORT_PHASE_PLACE, lane, placed, start_ns);
}

static void sort_parts(struct psi_range *range, void *context)
{
	struct parts *const parts = context;
	const size_t lanes = range->context.lanes, *const bounds = parts->bounds;

	if (!psi_vet_range(range))
		return;
	parts->range = range;
	parts->alone_max_rows = lanes > 1 ? psi_max(range->count / lanes / PARTS_PER_SHARE,
						    2 * range->sort->tuning->lane_rows) :
					    range->count;
	psi_range_run(range, psi_scan_tasks(range), sort_task, parts);
	/* Steps of alone_max_rows cannot skip a longer part, and need not visit every short one. */
	for (size_t row = 0; row < range->count && !psi_stopped(range->sort);) {
		const size_t i = part_from(parts, row + 1) - 1, count = bounds[i + 1] - bounds[i];
		struct psi_range part = psi_range_part(range, bounds[i] - *bounds, count);

		if (count > parts->alone_max_rows)
			psi_sort_rows(&part, NULL);
		row = bounds[i + 1] - *bounds + parts->alone_max_rows;
	}
}

static int check_bounds(size_t parts, const size_t *bounds)
{
	if (!bounds || parts >= PTRDIFF_MAX / sizeof *bounds)
		return psi_fail(-EINVAL, "bounds must have parts + 1 entries");
	for (size_t i = 0; i < parts; i++)
		if (bounds[i + 1] < bounds[i])
			return psi_fail(-EINVAL, "bounds[%zu] is %zu, less than the %zu before it",
					i + 1, bounds[i + 1], bounds[i]);
	return 0;
}

int psort_sort_parts(void *rows, const struct psort_order *given, size_t part_count,
		     const size_t *bounds)
{
	int err = part_count ? check_bounds(part_count, bounds) : 0;

	if (err || (err = psi_order_check(given, rows, part_count ? bounds[part_count] : 0)) ||
	    !part_count || *bounds == bounds[part_count])
		return err;

	const size_t count = bounds[part_count] - *bounds;
	unsigned char *const first = (unsigned char *)rows + *bounds * given->row_size;
	const struct psi_setting setting = psi_plain_setting(given->flags);
	struct parts parts = { bounds, part_count };
	struct psi_order order;
	struct psi_sort sort;

	if (psi_overlap(first, count * given->row_size, bounds, (part_count + 1) * sizeof *bounds))
		return psi_fail(-EINVAL, "bounds overlaps the rows");
	psi_order_init(&order, given, NULL);
	psi_sort_begin(&sort, &setting, count);
	psi_rearrange(&sort, &(struct psi_call){ &order, first, count }, sort_parts, &parts);
	return psi_sort_end(&sort);
}
