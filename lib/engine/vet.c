/* First meets an array: checks its rows, and weighs what sorting them will cost. */
#include "engine/vet.h"

#include "order/check.h"

/* Fewer rows than this are not worth weighing; more keep every lane busy anyway. */
enum { WEIGHED_MIN_ROWS = 1 << 10, WEIGHED_MAX_ROWS = 1 << 23, WEIGHED_ROWS = 8 };

/* Each of these costs about as much as sorting one row of the cheapest kind. */
enum { KEY_COST_BYTES = 32, COMPARISON_COST_NS = 4 };

bool psi_vet_rows(const struct psi_range *range, size_t first, size_t count)
{
	const struct psi_chunk_sorter *const sorter = range->sort->setting.sorter;

	if (range->unvetted &&
	    !psi_stop_on(range->sort, psi_order_vet(range->order, range->rows, first, count)) &&
	    sorter)
		psi_stop_on(range->sort,
			    sorter->vet(sorter->context, range->order, range->rows, first, count));
	return !psi_stopped(range->sort);
}

static void vet_task(void *context, unsigned lane, size_t task)
{
	const struct psi_range *const range = context;
	size_t first;
	const size_t count = psi_scan_rows(range, task, &first);

	(void)lane;
	if (!psi_stopped(range->sort))
		psi_vet_rows(range, first, count);
}

bool psi_vet_range(struct psi_range *range)
{
	if (range->unvetted)
		psi_range_run(range, psi_scan_tasks(range), vet_task, range);
	range->unvetted = false;
	return !psi_stopped(range->sort);
}

/* The second round finds the rows in the cache. */
static size_t comparison_ns(const struct psi_range *range)
{
	uint64_t start_ns = 0;

	for (int round = 0; round < 2; round++) {
		start_ns = psi_now_ns();
		for (size_t i = 0; i < WEIGHED_ROWS; i++)
			psi_after(&range->order->last, psi_range_row(range, i),
				  psi_range_row(range, (i + 1) % WEIGHED_ROWS));
	}
	return (size_t)(psi_now_ns() - start_ns) / WEIGHED_ROWS;
}

static size_t row_cost(const struct psi_range *range)
{
	const struct psi_order *const order = range->order;
	size_t cost = 1 + order->row_size / PSI_ROW_COST_BYTES, key_bytes = 0;

	if (range->sort->setting.context.lanes == 1 || range->count < WEIGHED_MIN_ROWS ||
	    range->count > WEIGHED_MAX_ROWS || !psi_vet_rows(range, 0, WEIGHED_ROWS))
		return cost;
	if (!order->key_count)
		return cost + comparison_ns(range) / COMPARISON_COST_NS;
	for (size_t i = 0; i < WEIGHED_ROWS; i++)
		key_bytes += psi_min(psi_stream_length(order, psi_range_row(range, i), true), 1024);
	return cost + key_bytes / WEIGHED_ROWS / KEY_COST_BYTES;
}

struct psi_range psi_whole_range(struct psi_sort *sort, const struct psi_order *order, void *rows,
				 size_t count)
{
	struct psi_range range = { .sort = sort,
				   .order = order,
				   .rows = rows,
				   .count = count,
				   .shared = psi_stream_start(order),
				   .unvetted =
					   sort->setting.sorter || psi_order_needs_vetting(order) };

	range.context = psi_sort_context(sort, count * row_cost(&range));
	return range;
}
