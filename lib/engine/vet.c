/*
 * What happens when a sort first meets an array. Some keys can be invalid, such as a record whose
 * length is over 27, and vetting refuses those before any row moves. Weighing estimates from a few
 * rows what the sort will cost, which decides how many lanes it gets.
 */
#include "engine/vet.h"

#include "order/check.h"
#include "sort/numbers.h"

/* Fewer rows than this are not worth weighing; more keep every lane busy anyway. */
enum { WEIGHED_MIN_ROWS = 1 << 10, WEIGHED_MAX_ROWS = 1 << 23, WEIGHED_ROWS = 8 };

/* Each of these costs about as much as sorting one row of the cheapest kind. */
enum { KEY_COST_BYTES = 32, COMPARISON_COST_NS = 4 };

/* Even the cheapest comparator adds this much to a row. */
enum { COMPARED_ROW_COST = 2 };

/* Finding a rank among numbers takes about an eighth of the time of sorting them. */
enum { PARTITIONS_PER_SORT = 8 };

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
		psi_range_scan(range, psi_scan_tasks(range), vet_task, range);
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

/* Numbers sort so fast that a call which would have to start threads needs more of them. */
static size_t numbers_work(const struct psi_range *range)
{
	if (range->sort->setting.context.lanes)
		return range->count;
	return range->count / (range->order->row_size < 8 ? 2 : 1) /
	       (range->ranks ? PARTITIONS_PER_SORT : 1);
}

/* The cost of sorting the range, as a number of rows of the cheapest kind. */
static size_t work_of(const struct psi_range *range)
{
	const struct psi_order *const order = range->order;
	const size_t count = range->count,
		     moving = count + count * order->row_size / PSI_ROW_COST_BYTES;
	size_t key_bytes = 0;

	if (psi_is_bare_number(order))
		return numbers_work(range);
	if (range->sort->setting.context.lanes == 1 || count < WEIGHED_MIN_ROWS ||
	    count > WEIGHED_MAX_ROWS || !psi_vet_rows(range, 0, WEIGHED_ROWS))
		return moving;
	if (!order->key_count)
		return moving +
		       count * (COMPARED_ROW_COST + comparison_ns(range) / COMPARISON_COST_NS);
	for (size_t i = 0; i < WEIGHED_ROWS; i++)
		key_bytes +=
			psi_min(psi_key_bytes_length(order, psi_range_row(range, i), true), 1024);
	return moving + count / KEY_COST_BYTES * (key_bytes / WEIGHED_ROWS);
}

struct psi_range psi_whole_range(struct psi_sort *sort, const struct psi_order *order, void *rows,
				 size_t count, const struct psi_ranks *ranks)
{
	struct psi_range range = { .sort = sort,
				   .order = order,
				   .rows = rows,
				   .count = count,
				   .ranks = ranks,
				   .unvetted =
					   sort->setting.sorter || psi_order_needs_vetting(order) };

	range.context = psi_sort_context(sort, work_of(&range));
	return range;
}
