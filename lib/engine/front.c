/*
 * Finds the first few rows of a large range. Nearly all the others can be dismissed in one scan,
 * without being moved.
 *
 * A sorted sample gives a threshold. For the first 1,000 rows of ten million, that is a row with a
 * few thousand before it: more than are wanted, by a margin for the sample's error. The lanes then
 * mark each row that does not sort after the threshold. One window of the key decides that for
 * nearly all. Rows that tie with the threshold count by their position, so even equal keys let no
 * more through.
 *
 * If the sample was unlucky and too few rows are marked, the caller sorts in the usual way. So no
 * row moves until the marks are known to be enough: moving them disturbs the order of the others.
 *
 * Memory: a bit a row.
 */
#include "engine/front.h"

#include "kernel/move.h"
#include "merge/sort.h"
#include "sort/numbers.h"
#include "sort/proxy.h"

/*
 * One lane moves the marked rows, each at about the cost of splitting a row. So they may be half of
 * what each lane would split, and a quarter of all.
 */
enum { SHARE_PER_LANE = 2, SHARE_MIN = 4 };

/*
 * Partitioning bare numbers costs little more than reading them, and a marked row costs as much as
 * some hundred that are only read. In a range of fewer tasks than this, which a cache holds, the
 * scan does not even repay its sample.
 */
enum { NUMBERS_SHARE = 1024, NUMBERS_MIN_TASKS = 512 };

/*
 * For indices, one lane sorts the marked rows where they lie, each at the cost of indexing about
 * twenty. It cannot be stopped meanwhile, hence the cap.
 */
enum { INDEXED_SHARE_PER_LANE = 32, INDEXED_MAX_ROWS = 1 << 18 };

/* Sorting the sample must cost much less than the scan. */
enum { SAMPLES_MIN = 64, SAMPLES_MAX = 4096, ROWS_PER_SAMPLE = 128 };

/* Rows are marked in groups of half a word. Where one bare number passes, its group is read. */
enum { GROUP_ROWS = 32 };
_Static_assert(PSI_BATCH_MAX_ROWS % GROUP_ROWS == 0, "a batch is whole groups");

/* Marked rows may lie far apart, so they are fetched this many at a time. */
enum { FETCHED_ROWS = 32 };

struct scan {
	const struct psi_range *range;
	size_t threshold; /* its position */
	struct psi_reading reading;
	uint64_t window;
	bool window_decides; /* rows with the same window tie */
	bool skips;	     /* the kernel dismisses rows */
	size_t task_rows;    /* a multiple of 64, so that tasks share no word of marks */
	uint64_t *marks;     /* bit i says that row i passes */
	atomic_size_t marked;
};

static bool has_kernel(const struct psi_order *order)
{
	return psi_is_bare_number(order) && psi_is_word_sized(order->row_size);
}

static size_t most_wanted(const struct psi_range *range)
{
	const struct psi_order *const order = range->order;

	if (range->sort->setting.sorter || !psi_is_bare_number(order) || order->row_size > 8)
		return range->count /
		       psi_max(SHARE_MIN, (size_t)SHARE_PER_LANE * range->context.lanes);
	/* Shorter numbers are counted, which is faster than any scan here. */
	return has_kernel(order) && psi_scan_tasks(range) >= NUMBERS_MIN_TASKS ?
		       range->count / NUMBERS_SHARE :
		       0;
}

static bool wants_at_most(const struct psi_range *range, size_t rows)
{
	const struct psi_ranks *const ranks = range->ranks;

	return ranks && !ranks->next_cut && range->count / 4 >= SAMPLES_MIN && ranks->end <= rows;
}

bool psi_front_is_small(const struct psi_range *range)
{
	return range->ranks && wants_at_most(range, most_wanted(range));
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

/* A bit for each row of a group that passes. */
static uint64_t mark_group(const struct scan *scan, size_t first, size_t count,
			   const uint64_t *windows)
{
	uint64_t marks = 0;

	for (size_t i = count; i--;)
		marks = 2 * marks + (windows[i] == scan->window ? passes(scan, first + i) :
								  windows[i] < scan->window);
	return marks;
}

/* Marks the rows that pass, and returns their number. */
static size_t mark_batch(const struct scan *scan, size_t first, size_t count)
{
	const struct psi_order *const order = scan->range->order;
	const unsigned char *const rows = psi_range_row(scan->range, first);
	const uint64_t limit = scan->window;
	uint64_t found[PSI_BATCH_MAX_ROWS];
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
	PSI_ASSERT(first % GROUP_ROWS == 0);
	for (size_t i = 0; i < count; i += GROUP_ROWS) {
		const uint64_t marks =
			mark_group(scan, first + i, psi_min(GROUP_ROWS, count - i), found + i);

		scan->marks[(first + i) / 64] |= marks << (first + i) % 64;
		passed += (size_t)__builtin_popcountll(marks);
	}
	return passed;
}

/*
 * Returns the first bare number from at on that may pass. As in numbers.c, all are mapped to words
 * by the threshold's XOR, since a number of the other sign is decided by its sign.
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
	const bool skips = scan->skips;
	const size_t step = skips ? GROUP_ROWS : PSI_BATCH_MAX_ROWS;
	const size_t first = task * scan->task_rows,
		     count = psi_min(scan->task_rows, range->count - first), end = first + count;
	size_t marked = 0;

	if (psi_stopped(range->sort))
		return;
	memset(scan->marks + first / 64, 0, psi_divide_up(count, 64) * sizeof *scan->marks);
	for (size_t at = first; at < end && (!skips || (at = skip_numbers(scan, at, end)) < end);
	     at += step) {
		at -= at % GROUP_ROWS;
		marked += mark_batch(scan, at, psi_min(step, end - at));
	}
	scan->marked += marked;
	psi_report_step(range, PSORT_PHASE_SPLIT, lane, count, start_ns);
}

/* Returns whether all the wanted rows are marked. With an unlucky sample they are not. */
static bool mark_front(struct scan *scan)
{
	const struct psi_range *const range = scan->range;
	const struct psi_order *const order = range->order;
	const size_t samples =
		psi_max(SAMPLES_MIN, psi_min(SAMPLES_MAX, range->count / ROWS_PER_SAMPLE));
	const size_t expected = range->ranks->end / (range->count / samples);
	/* About four standard deviations more. */
	const size_t chosen = expected + 1 + ((size_t)2 << (psi_bit_width(expected) + 1) / 2);
	const size_t sizes[] = { samples * 8, samples * psi_proxy_words(order) * 8,
				 psi_divide_up(range->count, 64) * 8 };
	void *parts[PSI_COUNT(sizes)];

	PSI_ASSERT(chosen < samples);
	if (psi_buffer_divide(psi_range_memory(range), range->context.allocator, sizes, parts,
			      PSI_COUNT(sizes)))
		return false;

	uint64_t *const sample = parts[0];

	for (size_t i = 0; i < samples; i++) {
		sample[i] = psi_sample_position(range->count, samples, i, 0);
		__builtin_prefetch(psi_range_row(range, (size_t)sample[i]));
	}
	psi_sort_positions(order, range->rows, psi_start_place(order), sample, samples, true,
			   parts[1]);
	scan->threshold = (size_t)sample[chosen];
	/* Skipping pays while most groups have no row that passes. */
	scan->skips = has_kernel(order) && chosen * 4 * GROUP_ROWS < samples;
	scan->marks = parts[2];
	scan->task_rows = psi_round_up(range->sort->tuning->task_rows, 64);
	if (order->key_count) {
		scan->reading = psi_reading_at(order, psi_start_place(order), 8);
		psi_read_windows(order,
				 &(struct psi_batch){ .rows = psi_range_row(range, scan->threshold),
						      .count = 1 },
				 &scan->reading, &scan->window);
		scan->window_decides = scan->reading.ends && !psi_comparer_is_set(&order->last);
	}
	psi_range_scan(range, psi_divide_up(range->count, scan->task_rows), scan_task, scan);
	return scan->marked >= range->ranks->end && !psi_stopped(range->sort);
}

/* Clears the next count marks, searching from *word on, and writes their positions. */
static void take_marks(uint64_t *marks, size_t *word, uint64_t *positions, size_t count)
{
	size_t at = *word;

	for (size_t i = 0; i < count; i++) {
		while (!marks[at])
			at++;
		positions[i] = 64 * at + (size_t)__builtin_ctzll(marks[at]);
		marks[at] &= marks[at] - 1;
	}
	*word = at;
}

size_t psi_select_front(const struct psi_range *range)
{
	struct scan scan = { .range = range };
	uint64_t positions[FETCHED_ROWS];

	if (!mark_front(&scan))
		return 0;

	const size_t marked = scan.marked;

	for (size_t done = 0, word = 0; done < marked; done += FETCHED_ROWS) {
		const size_t count = psi_min(FETCHED_ROWS, marked - done);

		if (psi_stopped(range->sort))
			return 0;
		take_marks(scan.marks, &word, positions, count);
		for (size_t i = 0; i < count; i++)
			__builtin_prefetch(psi_range_row(range, (size_t)positions[i]));
		/* Positions ascend, so what a swap displaces is never a marked row. */
		for (size_t i = 0; i < count; i++)
			if (positions[i] != done + i)
				psi_swap_bytes(psi_range_row(range, done + i),
					       psi_range_row(range, (size_t)positions[i]),
					       range->order->row_size);
	}
	return marked;
}

static bool few_are_indexed(const struct psi_range *range)
{
	return wants_at_most(range,
			     psi_min(INDEXED_MAX_ROWS, range->count / INDEXED_SHARE_PER_LANE /
							       range->context.lanes)) &&
	       !range->sort->setting.sorter;
}

bool psi_index_front(const struct psi_range *range, size_t *indices)
{
	struct scan scan = { .range = range };
	struct psi_buffer own = { 0 };
	size_t word = 0;

	if (!few_are_indexed(range) || !mark_front(&scan) ||
	    scan.marked > psi_min(range->count / 2, 4 * (size_t)INDEXED_MAX_ROWS) ||
	    psi_buffer_reserve(&own, range->context.allocator, scan.marked,
			       (1 + psi_proxy_words(range->order)) * sizeof(uint64_t)))
		return false;

	uint64_t *const positions = own.data;
	const size_t marked = scan.marked;

	take_marks(scan.marks, &word, positions, marked);
	psi_sort_positions(range->order, range->rows, psi_start_place(range->order), positions,
			   marked, true, positions + marked);
	for (size_t i = 0; i < range->ranks->end; i++)
		indices[i] = (size_t)positions[i];
	psi_buffer_free(&own);
	psi_report_placed(range, range->count);
	return true;
}
