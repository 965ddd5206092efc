/* One sort from start to end: picks the way for its size, and turns an argsort into a sort. */
#include "engine/sort.h"

#include "sort/chunk.h"
#include "sort/move.h"

#include <errno.h>

/* A sort within both limits runs on the stack. */
enum { TINY_MAX_ROWS = 128, TINY_MAX_BYTES = 4096 };

bool psi_vet(const struct psi_range *range, size_t first, size_t count)
{
	struct psi_sort *const sort = range->sort;
	const struct psi_chunk_sorter *const sorter = sort->request->sorter;

	if (range->splits)
		return true;

	int err = psi_order_vet(&sort->order, sort->rows, first, count);

	if (!err && sorter)
		err = sorter->vet(sorter->context, &sort->order, sort->rows, first, count);
	return !psi_stop_on(sort, err);
}

static void sort_tiny(const struct psi_range *range)
{
	struct psi_sort *const sort = range->sort;
	const size_t size = sort->order.row_size;
	const uint64_t start_ns = psi_event_clock(sort);
	unsigned char copy[TINY_MAX_BYTES];
	uint64_t words[2 * TINY_MAX_ROWS];

	if (!psi_vet(range, 0, range->count))
		return;
	psi_sort_chunk(&sort->order, sort->rows, range->count, words, NULL);
	memcpy(copy, sort->rows, range->count * size);
	psi_gather(sort->rows, copy, words, range->count, size);
	psi_report_step(sort, PSORT_PHASE_SORT, 0, range->count, start_ns);
	psi_report_step(sort, PSORT_PHASE_PLACE, 0, range->count, psi_event_clock(sort));
}

static void sort_rows(struct psi_sort *sort)
{
	struct psi_workspace *const workspace = sort->workspace;
	const size_t count = sort->request->count, size = sort->order.row_size;
	const size_t lanes = psi_lanes_wanted(count, size);
	const bool numbers = psi_are_numbers(sort);
	struct psi_range range = { .sort = sort, .count = count, .lanes = 1 };

	if (!numbers && !sort->request->sorter && count <= TINY_MAX_ROWS &&
	    count * size <= TINY_MAX_BYTES) {
		sort_tiny(&range);
		return;
	}
	if (lanes > 1 || !numbers)
		range.lanes = psi_workspace_lanes(workspace, lanes);
	if (numbers) {
		if (lanes == 1 || !psi_look(&range))
			psi_sort_numbers(&range);
	} else if (!psi_stop_on(sort, workspace->lane_words ? 0 : -ENOMEM) && !psi_look(&range)) {
		psi_split_and_sort(&range, 1);
	}
}

_Static_assert(sizeof(size_t) == sizeof(uintptr_t), "indices hold addresses during an argsort");

struct argsort {
	const struct psi_request *request;
	size_t *addresses;
	size_t count;
	size_t stripes;
};

static void write_addresses(void *context, unsigned lane, size_t stripe)
{
	const struct argsort *const argsort = context;
	const size_t end = psi_share(argsort->count, argsort->stripes, stripe + 1);
	const uintptr_t rows = (uintptr_t)argsort->request->rows;
	const size_t size = argsort->request->order->row_size;

	(void)lane;
	for (size_t i = psi_share(argsort->count, argsort->stripes, stripe); i < end; i++)
		argsort->addresses[i] = rows + i * size;
}

static void write_indices(void *context, unsigned lane, size_t stripe)
{
	const struct argsort *const argsort = context;
	const size_t end = psi_share(argsort->count, argsort->stripes, stripe + 1);
	const uintptr_t rows = (uintptr_t)argsort->request->rows;
	const size_t size = argsort->request->order->row_size;

	(void)lane;
	for (size_t i = psi_share(argsort->count, argsort->stripes, stripe); i < end; i++)
		argsort->request->indices[i] = (argsort->addresses[i] - rows) / size;
}

/* Sorts the rows' addresses, in the caller's indices if they have room for all. */
static void argsort_rows(struct psi_sort *sort)
{
	const struct psi_request *const request = sort->request;
	const size_t stripes = psi_lanes_wanted(request->count, sizeof(size_t));
	struct argsort argsort = { request, request->indices, request->count, stripes };
	struct psi_range range = { .sort = sort, .lanes = 1 };
	struct psi_buffer own = { 0 };

	if (sort->limit < request->count) {
		if (psi_stop_on(sort, psi_buffer_reserve(&own, request->count, sizeof(size_t))))
			return;
		argsort.addresses = own.data;
	}
	if (stripes > 1)
		range.lanes = psi_workspace_lanes(sort->workspace, stripes);
	psi_range_run(&range, stripes, write_addresses, &argsort);
	sort->rows = (unsigned char *)argsort.addresses;
	sort_rows(sort);
	argsort.count = sort->limit;
	if (!psi_stopped(sort))
		psi_range_run(&range, stripes, write_indices, &argsort);
	psi_buffer_free(&own);
}

int psi_sort(const struct psi_request *request)
{
	struct psi_workspace own = { 0 };
	struct psi_sort sort; /* not cleared, as it is mostly room for a message */
	int cancel_state;

	if (!request->count)
		return 0;
	sort.request = request;
	sort.workspace = request->workspace ? request->workspace : &own;
	sort.rows = request->rows;
	sort.limit = request->limit ? psi_min(request->limit, request->count) : request->count;
	sort.observer_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	sort.rows_done = 0;
	atomic_init(&sort.failed, false);
	psi_order_init(&sort.order, request->order, request->plain_compare, request->indices);

	/* A thread that was cancelled here would leave rows in scratch, and lanes on its stack. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (request->indices)
		argsort_rows(&sort);
	else
		sort_rows(&sort);
	if (own.lane_words)
		psi_workspace_free(&own);
	pthread_setcancelstate(cancel_state, NULL);
	if (sort.failed)
		return psi_result_restore(&sort.failure);
	return psi_stopped(&sort) ? psi_fail(-ECANCELED, "the job was cancelled") : 0;
}
