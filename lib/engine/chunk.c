/* Sizes chunks, and takes each from a lane's memory to its final place. */
#include "engine/chunk.h"

#include "kernel/move.h"
#include "order/prepare.h"

#include <errno.h>

enum { CHUNK_MIN_ROWS = 8 };

static size_t bytes_per_row(const struct psi_order *order)
{
	return order->row_size + psi_chunk_words(order) * sizeof(uint64_t);
}

size_t psi_chunk_max_rows(const struct psi_range *range)
{
	const struct psi_chunk_sorter *const sorter = range->sort->setting.sorter;

	return psi_max(CHUNK_MIN_ROWS,
		       psi_min(sorter ? 2 * sorter->chunk_rows : PSI_CHUNK_MAX_ROWS,
			       range->sort->tuning->lane_bytes / bytes_per_row(range->order)));
}

size_t psi_chunk_rows(const struct psi_range *range)
{
	const struct psi_chunk_sorter *const sorter = range->sort->setting.sorter;
	const size_t rows = sorter ? sorter->chunk_rows :
				     range->sort->tuning->chunk_bytes / bytes_per_row(range->order);

	return psi_max(CHUNK_MIN_ROWS / 2, psi_min(rows, psi_chunk_max_rows(range) / 2));
}

int psi_chunk_memory(const struct psi_range *range, unsigned lane, size_t count,
		     struct psi_chunk_memory *memory)
{
	const size_t sizes[] = { count * range->order->row_size,
				 count * psi_chunk_words(range->order) * sizeof(uint64_t) };
	void *parts[PSI_COUNT(sizes)];
	const int err = psi_buffer_divide(&psi_lane_of(range->sort, lane)->chunk,
					  range->context.allocator, sizes, parts, PSI_COUNT(sizes));

	if (!err)
		*memory = (struct psi_chunk_memory){ parts[0], parts[1] };
	return err;
}

size_t psi_finish_chunk(const struct psi_range *range, struct psi_chunk_memory memory,
			struct psi_place shared, bool uniform)
{
	struct psi_sort *const sort = range->sort;
	const struct psi_chunk_sorter *const sorter = sort->setting.sorter;
	const struct psi_chunk chunk = { range->order, memory.copy, range->count, shared };
	const size_t size = range->order->row_size;
	uint64_t start_ns = psi_event_clock(sort);
	int outcome = 0;

	if (uniform && psi_count_rising(chunk.order, chunk.rows, chunk.count) == chunk.count) {
		memcpy(range->rows, chunk.rows, chunk.count * size);
	} else if (sorter) {
		outcome = sorter->sort(sorter->context, sort, range->context.lane, &chunk,
				       range->rank, memory.work);
		start_ns = psi_event_clock(sort);
		if (outcome)
			memcpy(range->rows, chunk.rows, chunk.count * size);
		else
			psi_gather(range->rows, chunk.rows, memory.work, chunk.count, size);
	} else {
		psi_sort_chunk(&chunk, memory.work, range->rows);
		psi_report_chunk(range, PSORT_PHASE_SORT, start_ns);
		start_ns = psi_event_clock(sort);
	}
	if (outcome > 0)
		return (size_t)outcome;
	psi_stop_on(sort, outcome);
	psi_report_chunk(range, PSORT_PHASE_PLACE, start_ns);
	return 0;
}
