/*
 * Equal numbers cannot be told apart, so numbers that take few values need not be moved. Each lane
 * counts the values that it meets, and then lanes write each value as often as they all counted it.
 * Writing cannot be stopped halfway, but is as fast as memory.
 *
 * Numbers of 1 or 2 bytes have a counter for every value. Longer ones have one for each value that
 * a sample shows, if those are few. A value that the sample missed ends the attempt, which has only
 * read the rows.
 *
 * Memory: up to 512 KiB a lane.
 */
#include "engine/count.h"

#include "merge/sort.h"
#include "sort/numbers.h"

/* Tables for bytes, which take turns, so that a run of one value does not wait on one counter. */
enum { BYTE_TABLES = 4 };

enum { TASK_VALUES = 4096 };

/*
 * Each listed value costs a comparison a row, while twice the values cost a quicksort only one more
 * pass. The sample seldom misses a value that has 2% of the rows.
 */
enum { LISTED_MAX = 8, SAMPLES = 256 };

/* A block stays in L1 while each listed value is sought, and the next is fetched meanwhile. */
enum { BLOCK_BYTES = 2048 };

struct tally {
	const struct psi_range *range;
	size_t width;
	size_t values; /* the counters in a table, a power of 2 */
	size_t tables; /* for each lane */
	size_t flip;   /* takes a counter's number to its place in the order, and back */
	/* For longer numbers. */
	const struct psi_words *kernel;
	uint64_t listed[LISTED_MAX]; /* words of the rows' width, in order */
	size_t listed_count;
	atomic_bool missed;
	size_t *counts;
	size_t *ends; /* of each value's rows, in order */
};

/* Returns whether every number is listed. */
static bool count_listed(const struct tally *tally, const unsigned char *numbers, size_t count,
			 size_t *counts)
{
	const size_t width = tally->width, block = BLOCK_BYTES / width;
	size_t own[LISTED_MAX] = { 0 }; /* the lanes' tables share cache lines */

	for (size_t at = 0; at < count; at += block) {
		const unsigned char *const from = numbers + at * width;
		const size_t length = psi_min(block, count - at);
		size_t found = 0;

		for (size_t byte = 0; byte < BLOCK_BYTES; byte += 64)
			psi_prefetch_beyond(from + byte, PSI_SCAN_PREFETCH_BYTES);
		for (size_t i = 0; i < tally->listed_count; i++) {
			const size_t equal = tally->kernel->count_equal(
				from, length, psi_word_get(tally->listed, i, width));

			own[i] += equal;
			found += equal;
		}
		PSI_ASSERT(found <= length);
		if (found < length)
			return false;
	}
	for (size_t i = 0; i < LISTED_MAX; i++)
		counts[i] += own[i];
	return true;
}

static void count_task(void *context, unsigned lane, size_t task)
{
	struct tally *const tally = context;
	const struct psi_range *const range = tally->range;
	size_t *const counts =
		tally->counts + (lane - range->context.lane) * tally->tables * tally->values;
	size_t first;
	const size_t rows = psi_scan_rows(range, task, &first);
	const size_t count = psi_stopped(range->sort) || tally->missed ? 0 : rows;
	const unsigned char *const bytes = psi_range_row(range, first);

	if (tally->width == 1) {
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++)
			counts[i % BYTE_TABLES * 256 + bytes[i]]++;
	} else if (tally->width == 2) {
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++) {
			uint16_t value;

			memcpy(&value, bytes + 2 * i, 2);
			counts[value]++;
		}
	} else if (!count_listed(tally, bytes, count, counts)) {
		tally->missed = true;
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

PSI_INLINE void fill(unsigned char *to, size_t copies, const void *value, size_t width)
{
	unsigned char own[8]; /* which the stores cannot change */

	memcpy(own, value, width);
#pragma GCC unroll 4
	for (size_t i = 0; i < copies; i++)
		memcpy(to + i * width, own, width);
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
		else if (tally->width == 2)
			fill(to, copies, &value, 2);
		else if (tally->width == 4)
			fill(to, copies, (const unsigned char *)tally->listed + 4 * place, 4);
		else
			fill(to, copies, tally->listed + place, 8);
	}
	psi_report_step(range, PSORT_PHASE_PLACE, lane, count, start_ns);
}

/* Lists the values of a sample. Returns whether they are few, and none is a NaN. */
static bool list_values(struct tally *tally)
{
	const struct psi_range *const range = tally->range;
	const size_t width = tally->width, samples = psi_min(SAMPLES, range->count);

	tally->kernel = psi_numbers_of(range->order->keys).kernel;
	for (size_t i = 0; i < samples; i++) {
		const uint64_t word = psi_word_get(
			range->rows, psi_sample_position(range->count, samples, i, 0), width);

		if (tally->kernel->count_equal(tally->listed, tally->listed_count, word))
			continue;
		if (tally->listed_count == LISTED_MAX)
			return false;
		psi_word_set(tally->listed, tally->listed_count++, width, word);
	}
	return psi_try_numbers(range->order->keys, tally->listed, tally->listed_count, NULL);
}

/* Returns whether the range is worth counting. A short one would not repay tables or sample. */
static bool plan_tally(struct tally *tally)
{
	const struct psi_range *const range = tally->range;
	const size_t width = tally->width;

	if (!psi_is_bare_number(range->order) ||
	    range->count < (width == 1 ? 256 : 4 * range->sort->tuning->lane_rows))
		return false;
	tally->tables = width == 1 ? BYTE_TABLES : 1;
	if (width > 2) {
		tally->values = LISTED_MAX;
		return psi_is_word_sized(width) && list_values(tally);
	}

	const struct psi_field field = psi_field_of(range->order, 0);

	tally->values = (size_t)1 << 8 * width;
	tally->flip = (size_t)(psi_number_of(&field).flip >> (64 - 8 * width));
	return true;
}

bool psi_sort_by_counting(const struct psi_range *range)
{
	struct tally tally = { .range = range, .width = range->order->row_size };

	if (!plan_tally(&tally))
		return false;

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
	if (psi_stopped(range->sort) || tally.missed)
		return psi_stopped(range->sort);
	psi_range_scan(range, psi_divide_up(tally.values, TASK_VALUES), add_up_task, &tally);
	for (size_t i = 1; i < tally.values; i++)
		tally.ends[i] += tally.ends[i - 1];
	PSI_ASSERT(tally.ends[tally.values - 1] == range->count);
	psi_range_scan(range, psi_scan_tasks(range), write_task, &tally);
	return true;
}
