/*
 * When few rows are wanted, nearly all the others can be dismissed without moving them.
 *
 * A sample gives a threshold: a row that somewhat more rows precede than are wanted. Ties with it
 * count by their position, so no choice of keys lets more through. Lanes list the rows that do not
 * follow it, which a window of the key decides for nearly all.
 */
#include "engine/front.h"

#include "kernel/move.h"
#include "kernel/word.h"
#include "merge/sort.h"
#include "sort/numbers.h"
#include "sort/proxy.h"

/* Listed rows are put in order and swapped by one lane, so they must be few. */
enum { WANTED_MAX_ROWS = 1 << 17, WANTED_MAX_SHARE = 32 };

/*
 * Partitioning bare numbers costs little more than reading them, and a listed row costs as much as
 * some hundred that are only read.
 */
enum { NUMBERS_MAX_SHARE = 1024 };

enum { SAMPLES_MIN = 64, SAMPLES_MAX = 4096, ROWS_PER_SAMPLE = 128 };

/* Where one bare number passes, so many are looked at closely. */
enum { CLOSE_ROWS = 32 };

/* Listed rows lie far apart. A core can wait for about this many at once. */
enum { PREFETCH_ROWS = 16 };

struct scan {
	const struct psi_range *range;
	size_t threshold; /* its position */
	struct psi_reading reading;
	uint64_t window;
	bool window_decides; /* rows with the same window tie */
	uint64_t *listed;
	size_t room;
	atomic_size_t count;
};

static bool has_kernel(const struct psi_order *order)
{
	return psi_is_bare_number(order) && psi_is_word_sized(order->row_size);
}

bool psi_front_is_small(const struct psi_range *range)
{
	const struct psi_ranks *const ranks = range->ranks;
	const size_t share = has_kernel(range->order) ? NUMBERS_MAX_SHARE : WANTED_MAX_SHARE;

	return ranks && !ranks->next_cut && range->count / 4 >= SAMPLES_MIN &&
	       ranks->end <= psi_min(WANTED_MAX_ROWS, range->count / share);
}

/* For a row that has the threshold's window. */
static bool passes(const struct scan *scan, size_t at)
{
	const struct psi_comparer *const comparer = &scan->range->order->comparer;
	const unsigned char *const row = psi_range_row(scan->range, at);
	const unsigned char *const threshold = psi_range_row(scan->range, scan->threshold);

	if (scan->window_decides)
		return at <= scan->threshold;
	return at < scan->threshold ? !psi_after(comparer, row, threshold) :
				      at == scan->threshold || psi_after(comparer, threshold, row);
}

/* Writes the positions of the rows that pass, and returns their number. */
static size_t filter_batch(const struct scan *scan, size_t first, size_t count, uint64_t *found)
{
	const struct psi_order *const order = scan->range->order;
	const unsigned char *const rows = psi_range_row(scan->range, first);
	const uint64_t limit = scan->window;
	size_t passed = 0;

	if (!order->key_count) {
		memset(found, 0, count * sizeof *found);
	} else {
		uint64_t greatest;

		psi_read_windows(order, &(struct psi_batch){ .rows = rows, .count = count },
				 &scan->reading, found);

		const uint64_t least = psi_kernel()->find_range(found, count, &greatest);

		if (least > limit ||
		    (least == limit && scan->window_decides && first > scan->threshold))
			return 0;
	}
	for (size_t i = 0; i < count; i++)
		if (found[i] <= limit && (found[i] < limit || passes(scan, first + i)))
			found[passed++] = first + i;
	return passed;
}

/*
 * Skips the bare numbers from at on that cannot pass. All are mapped to words as the threshold was,
 * by one XOR, since another sign decides by itself.
 */
static size_t skip_numbers(const struct scan *scan, size_t at, size_t end)
{
	const struct psi_range *const range = scan->range;
	const struct psi_words *const kernel = psi_numbers_of(range->order->keys).kernel;
	const uint64_t word = scan->window >> (64 - 8 * kernel->width);
	const bool ties_pass = at <= scan->threshold;

	if (ties_pass && word == psi_word_max(kernel->width))
		return at;
	return at +
	       kernel->find_under(psi_range_row(range, at), end - at, word + ties_pass,
				  word ^ psi_word_get(range->rows, scan->threshold, kernel->width));
}

static void scan_task(void *context, unsigned lane, size_t task)
{
	struct scan *const scan = context;
	const struct psi_range *const range = scan->range;
	const uint64_t start_ns = psi_event_clock(range->sort);
	const bool skips = has_kernel(range->order);
	const size_t step = skips ? CLOSE_ROWS : PSI_BATCH_MAX_ROWS;
	uint64_t found[PSI_BATCH_MAX_ROWS];
	size_t at;
	const size_t count = psi_scan_rows(range, task, &at), end = at + count;

	if (psi_stopped(range->sort) || scan->count > scan->room)
		return;
	for (; at < end && (!skips || (at = skip_numbers(scan, at, end)) < end); at += step) {
		const size_t passed = filter_batch(scan, at, psi_min(step, end - at), found);
		const size_t place = passed ? atomic_fetch_add(&scan->count, passed) : 0;

		if (passed && place + passed <= scan->room)
			memcpy(scan->listed + place, found, passed * sizeof *found);
	}
	psi_report_step(range, PSORT_PHASE_SPLIT, lane, count, start_ns);
}

size_t psi_select_front(const struct psi_range *range)
{
	const struct psi_order *const order = range->order;
	const size_t samples =
		psi_max(SAMPLES_MIN, psi_min(SAMPLES_MAX, range->count / ROWS_PER_SAMPLE));
	const size_t step = range->count / samples, expected = range->ranks->end / step;
	/* About four standard deviations more. */
	const size_t chosen = expected + 1 + ((size_t)2 << (psi_bit_width(expected) + 1) / 2);
	struct scan scan = { .range = range,
			     .room = psi_min(range->count, 2 * (chosen + 6) * step) };
	const size_t sizes[] = { samples * 8, samples * psi_proxy_words(order) * 8, scan.room * 8 };
	void *parts[PSI_COUNT(sizes)];

	if (psi_buffer_divide(psi_range_memory(range), range->context.allocator, sizes, parts,
			      PSI_COUNT(sizes)))
		return 0;

	uint64_t *const sample = parts[0];

	for (size_t i = 0; i < samples; i++) {
		sample[i] = psi_sample_position(range->count, samples, i, range->seed);
		__builtin_prefetch(psi_range_row(range, sample[i]));
	}
	psi_sort_positions(order, range->rows, range->shared, sample, samples, true, parts[1]);
	scan.threshold = sample[chosen];
	scan.listed = parts[2];
	if (order->key_count) {
		scan.reading = psi_reading_at(order, range->shared, 8);
		psi_read_windows(order,
				 &(struct psi_batch){ .rows = psi_range_row(range, scan.threshold),
						      .count = 1 },
				 &scan.reading, &scan.window);
		scan.window_decides = scan.reading.ends && !psi_comparer_is_set(&order->last);
	}
	psi_range_scan(range, psi_scan_tasks(range), scan_task, &scan);

	const size_t count = scan.count;

	if (count < range->ranks->end || count > scan.room || psi_stopped(range->sort))
		return 0;
	psi_sort_words(&psi_kernel()->wide, scan.listed, count);
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(
			psi_range_row(range, scan.listed[psi_min(i + PREFETCH_ROWS, count - 1)]));
		if (scan.listed[i] != i)
			psi_swap_bytes(psi_range_row(range, i),
				       psi_range_row(range, scan.listed[i]), order->row_size);
	}
	return count;
}
