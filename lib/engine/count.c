/*
 * Each lane counts the values that it meets, and then lanes write each value as often as they all
 * counted it. Writing cannot be stopped halfway, but is as fast as memory.
 *
 * Memory: 512 KiB a lane.
 */
#include "engine/count.h"

#include "sort/numbers.h"

/* Tables for bytes, which take turns, so that a run of one value does not wait on one counter. */
enum { BYTE_TABLES = 4 };

enum { TASK_VALUES = 4096 };

struct tally {
	const struct psi_range *range;
	size_t width;
	size_t values;
	size_t tables; /* for each lane */
	size_t flip;   /* takes a value to its place in the order, and back */
	size_t *counts;
	size_t *ends; /* of each value's rows, in order */
};

static void count_task(void *context, unsigned lane, size_t task)
{
	const struct tally *const tally = context;
	const struct psi_range *const range = tally->range;
	size_t *const counts =
		tally->counts + (lane - range->context.lane) * tally->tables * tally->values;
	size_t first;
	const size_t rows = psi_scan_rows(range, task, &first);
	const size_t count = psi_stopped(range->sort) ? 0 : rows;
	const unsigned char *const bytes = psi_range_row(range, first);

	if (tally->width == 1)
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++)
			counts[i % BYTE_TABLES * 256 + bytes[i]]++;
	else
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++) {
			uint16_t value;

			memcpy(&value, bytes + 2 * i, 2);
			counts[value]++;
		}
}

static void add_up_task(void *context, unsigned lane, size_t task)
{
	const struct tally *const tally = context;
	const size_t end = psi_min(tally->values, (task + 1) * TASK_VALUES);
	const size_t tables = tally->tables * tally->range->context.lanes;

	(void)lane;
	for (size_t i = task * TASK_VALUES; i < end; i++) {
		size_t total = 0;

		for (size_t table = 0; table < tables; table++)
			total += tally->counts[table * tally->values + (i ^ tally->flip)];
		tally->ends[i] = total;
	}
}

static void write_task(void *context, unsigned lane, size_t task)
{
	const struct tally *const tally = context;
	const struct psi_range *const range = tally->range;
	const uint64_t start_ns = psi_event_clock(range->sort);
	size_t at, place = 0;
	const size_t count = psi_scan_rows(range, task, &at), end = at + count;

	for (size_t step = tally->values / 2; step; step /= 2)
		place += tally->ends[place + step - 1] <= at ? step : 0;
	for (; at < end; at = tally->ends[place++]) {
		const uint16_t value = (uint16_t)(place ^ tally->flip);
		const size_t copies = psi_min(end, tally->ends[place]) - at;
		unsigned char *const to = range->rows + at * tally->width;

		if (tally->width == 1)
			memset(to, value, copies);
		else
			for (size_t i = 0; i < copies; i++)
				memcpy(to + 2 * i, &value, 2);
	}
	psi_report_step(range, PSORT_PHASE_PLACE, lane, count, start_ns);
}

bool psi_sort_by_counting(const struct psi_range *range)
{
	const size_t width = range->order->row_size;

	if (!psi_is_bare_number(range->order) || width > 2 ||
	    range->count < (width == 1 ? 256 : 4 * range->sort->tuning->lane_rows))
		return false;

	const struct psi_field field = psi_field_of(range->order, 0);
	struct tally tally = { .range = range,
			       .width = width,
			       .values = (size_t)1 << 8 * width,
			       .tables = width == 1 ? BYTE_TABLES : 1,
			       .flip = (size_t)(psi_number_of(&field).flip >> (64 - 8 * width)) };
	const size_t sizes[] = { range->context.lanes * tally.tables * tally.values *
					 sizeof(size_t),
				 tally.values * sizeof(size_t) };
	void *parts[PSI_COUNT(sizes)];

	if (psi_buffer_divide(psi_range_memory(range), range->context.allocator, sizes, parts,
			      PSI_COUNT(sizes)))
		return false;
	tally.counts = memset(parts[0], 0, sizes[0]);
	tally.ends = parts[1];
	psi_range_scan(range, psi_scan_tasks(range), count_task, &tally);
	if (psi_stopped(range->sort))
		return true;
	psi_range_scan(range, psi_divide_up(tally.values, TASK_VALUES), add_up_task, &tally);
	for (size_t i = 1; i < tally.values; i++)
		tally.ends[i] += tally.ends[i - 1];
	psi_range_scan(range, psi_scan_tasks(range), write_task, &tally);
	return true;
}
