/*
 * Sorts bare numbers in place, by a quicksort whose first levels are shared among the lanes. Equal
 * numbers cannot be told apart, so this needs neither the stable split nor its memory.
 *
 * In each round, every large interval is cut in two around one pivot. The lanes each partition a
 * stripe of it. The sum of their lesser numbers (L) says where the cut belongs, and as many of
 * those lie right of it as greater ones (G) lie left. The lanes exchange the two:
 *
 *	| L L L G G | L L G G G | L L L G G |	three stripes, partitioned
 *	| L L L L L   L L L|G G   G G G G G |	after the exchange, with the cut
 *
 * When the intervals are many and small, each is sorted by one lane. Only then are signed numbers
 * and floats mapped to unsigned words, and back. So between tasks the array always holds the
 * original numbers, and a stop leaves nothing to undo.
 */
#include "engine/numbers.h"

#include "kernel/move.h"
#include "merge/sort.h"
#include "sort/numbers.h"

/* So many tasks let lanes that start late, or run slowly, end with the others. */
enum { INTERVALS_PER_LANE = 8, STRIPES_PER_LANE = 8 };

/*
 * Aiming at a rank takes the whole sample. For a median, a sampled word costs as much as
 * partitioning fifty, and an uneven cut costs little, so a short interval gets a smaller one.
 */
enum { PIVOT_SAMPLES = 512, MEDIAN_SAMPLES_MIN = 64, WORDS_PER_SAMPLE = 1024 };

/* Four standard deviations of a rank in the sample, and of one near its ends. */
enum { PIVOT_MARGIN = 45, EDGE_MARGIN = 12 };

/* An interval exceeds any kernel's small_max. The upper bounds keep cancelling prompt. */
enum {
	INTERVAL_MIN_WORDS = PIVOT_SAMPLES,
	INTERVAL_MAX_WORDS = 1 << 20,
	STRIPE_MAX_WORDS = 1 << 22
};

struct interval {
	size_t first;
	size_t count;
	uint64_t low;  /* no word of it is less */
	uint64_t high; /* or greater, so if the two are equal it needs no sorting */
	/* While it is being cut. */
	uint64_t pivot;
	size_t first_stripe;
	size_t stripe_count; /* 0 if it is not */
	size_t less;
};

struct stripe {
	const struct interval *interval;
	size_t first;
	size_t count;
	size_t less;
};

struct numbers {
	const struct psi_range *range;
	struct psi_numbers of;
	uint64_t seed;
	atomic_bool has_nan;
	struct interval *intervals;
	size_t interval_count;
	struct stripe *stripes;
};

static void seek_nan(void *context, unsigned lane, size_t task)
{
	struct numbers *const numbers = context;
	size_t first;
	const size_t count = psi_scan_rows(numbers->range, task, &first);

	(void)lane;
	if (!numbers->has_nan && !psi_stopped(numbers->range->sort) &&
	    numbers->of.kernel->has_nan(psi_range_row(numbers->range, first), count))
		numbers->has_nan = true;
}

static bool aims_at_ranks(const struct psi_range *range)
{
	return range->ranks && !range->ranks->next_cut;
}

/* The median, unless cutting just beside the ranks that matter sets more aside. */
static size_t pivot_sample(const struct psi_range *range, const struct interval *interval)
{
	const size_t first = range->rank + interval->first, step = interval->count / PIVOT_SAMPLES;
	const size_t before = (range->ranks->first - psi_min(range->ranks->first, first)) / step;
	const size_t end = psi_min(range->ranks->end - first, interval->count) / step;

	if (end + PIVOT_MARGIN < PIVOT_SAMPLES / 2)
		return end + (size_t)(end < 8 ? EDGE_MARGIN : PIVOT_MARGIN);
	if (before > PIVOT_SAMPLES / 2 + PIVOT_MARGIN)
		return psi_min(before, PIVOT_SAMPLES) -
		       (size_t)(before + 8 > PIVOT_SAMPLES ? EDGE_MARGIN : PIVOT_MARGIN);
	return PIVOT_SAMPLES / 2;
}

static void choose_pivot(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	struct interval *const interval = &numbers->intervals[index];
	const struct psi_words *const kernel = numbers->of.kernel;
	const unsigned char *const values = psi_range_row(numbers->range, interval->first);
	const bool aims = aims_at_ranks(numbers->range);
	const size_t samples =
		aims ? PIVOT_SAMPLES :
		       psi_max(MEDIAN_SAMPLES_MIN,
			       psi_min(PIVOT_SAMPLES, interval->count / WORDS_PER_SAMPLE));
	uint64_t sample[PIVOT_SAMPLES];

	(void)lane;
	if (!interval->stripe_count)
		return;
	PSI_ASSERT(interval->count >= samples && interval->low < interval->high);
	for (size_t i = 0; i < samples; i++) {
		const size_t at = psi_sample_position(interval->count, samples, i, numbers->seed);

		psi_word_set(sample, i, kernel->width, psi_word_get(values, at, kernel->width));
	}
	kernel->map(sample, samples, &numbers->of.map);
	psi_sort_words(kernel, sample, samples);
	interval->pivot = psi_word_get(
		sample, aims ? pivot_sample(numbers->range, interval) : samples / 2, kernel->width);
	interval->pivot += interval->pivot == interval->low;
}

/*
 * A float maps to a word by an XOR that depends on its sign. But a number with the other sign than
 * the pivot's is decided by its sign alone. So all may take the pivot's XOR, without a branch.
 */
static void partition_stripe(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	const struct psi_range *const range = numbers->range;
	const struct psi_word_map map = numbers->of.map;
	struct stripe *const stripe = &numbers->stripes[index];
	const uint64_t pivot = stripe->interval->pivot, start_ns = psi_event_clock(range->sort);
	const bool negative = (pivot ^ map.after) >> (8 * numbers->of.kernel->width - 1);

	if (psi_stopped(range->sort))
		return;
	stripe->less =
		numbers->of.kernel->partition(psi_range_row(range, stripe->first), stripe->count,
					      pivot, map.after ^ (negative ? map.if_negative : 0));
	psi_report_step(range, PSORT_PHASE_SPLIT, lane, stripe->count, start_ns);
}

/* The words of a stripe that are on the wrong side of the cut, among its lesser or its others. */
static size_t misplaced(const struct stripe *stripe, bool lesser, size_t *first)
{
	const size_t cut = stripe->interval->first + stripe->interval->less;
	const size_t middle = stripe->first + stripe->less;
	const size_t end = lesser ? middle : psi_min(stripe->first + stripe->count, cut);

	*first = lesser ? psi_max(stripe->first, cut) : middle;
	return end > *first ? end - *first : 0;
}

/* Finds misplaced word number rank. Returns how many follow it in one run, itself included. */
static size_t find_misplaced(const struct stripe *stripe, bool lesser, size_t rank, size_t *at)
{
	size_t count;

	for (; (count = misplaced(stripe, lesser, at)) <= rank; stripe++)
		rank -= count;
	*at += rank;
	return count - rank;
}

/* Exchanges this stripe's share of its interval's misplaced words. */
static void exchange_share(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	const struct psi_range *const range = numbers->range;
	const struct interval *const interval = numbers->stripes[index].interval;
	const struct stripe *const stripes = numbers->stripes + interval->first_stripe;
	const size_t share = index - interval->first_stripe, size = range->order->row_size;
	size_t total = 0, left, right;

	(void)lane;
	for (size_t i = 0; i < interval->stripe_count; i++)
		total += misplaced(&stripes[i], true, &left);
	if (!total)
		return;

	const size_t end = psi_share(total, interval->stripe_count, share + 1);

	for (size_t rank = psi_share(total, interval->stripe_count, share), count;
	     rank < end && !psi_stopped(range->sort); rank += count) {
		count = psi_min(end - rank, psi_min(find_misplaced(stripes, false, rank, &left),
						    find_misplaced(stripes, true, rank, &right)));
		PSI_ASSERT(left + count <= interval->first + interval->less &&
			   right >= interval->first + interval->less);
		psi_swap_bytes(psi_range_row(range, left), psi_range_row(range, right),
			       count * size);
	}
}

static bool needs_sorting(const struct numbers *numbers, const struct interval *interval)
{
	return interval->low < interval->high &&
	       psi_order_matters(numbers->range, interval->first, interval->count);
}

static size_t stripe_words(const struct psi_range *range, size_t words)
{
	const size_t lanes = range->context.lanes, least = range->sort->tuning->lane_rows;
	const size_t stripes =
		lanes > 1 ? psi_min(STRIPES_PER_LANE, words / lanes / (STRIPES_PER_LANE * least)) :
			    1;

	return psi_max(psi_max(INTERVAL_MIN_WORDS, least),
		       psi_min(words / lanes / psi_max(1, stripes), STRIPE_MAX_WORDS));
}

/* Lays stripes over up to room intervals that are larger than small. Returns their number. */
static size_t plan_round(const struct numbers *numbers, size_t small, size_t room)
{
	struct interval *const end = numbers->intervals + numbers->interval_count;
	size_t words = 0, count = 0;

	for (struct interval *s = numbers->intervals; s < end; s++) {
		s->stripe_count = s->count > small && room && needs_sorting(numbers, s);
		room -= s->stripe_count;
		words += s->stripe_count * s->count;
	}
	words = stripe_words(numbers->range, words);
	for (struct interval *s = numbers->intervals; s < end; s++) {
		s->first_stripe = count;
		s->stripe_count *= psi_max(1, (s->count + words / 2) / words);
		for (size_t left = s->stripe_count, at = 0, rows; left; left--, at += rows) {
			rows = psi_divide_up(s->count - at, left);
			numbers->stripes[count++] = (struct stripe){ s, s->first + at, rows, 0 };
		}
	}
	return count;
}

static void run_round(struct numbers *numbers, size_t stripe_count)
{
	const struct psi_range *const range = numbers->range;
	struct interval *const end = numbers->intervals + numbers->interval_count;
	bool shared = false;

	psi_range_run(range, numbers->interval_count, choose_pivot, numbers);
	psi_range_run(range, stripe_count, partition_stripe, numbers);
	for (struct interval *s = numbers->intervals; s < end; s++) {
		s->less = 0;
		shared |= s->stripe_count > 1;
		for (size_t i = 0; i < s->stripe_count; i++)
			s->less += numbers->stripes[s->first_stripe + i].less;
	}
	psi_range_run(range, shared ? stripe_count : 0, exchange_share, numbers);
	for (struct interval *s = numbers->intervals; s < end; s++) {
		if (!s->stripe_count)
			continue;
		if (psi_min(s->less, s->count - s->less) < s->count / 4)
			numbers->seed = psi_secret_seed(numbers->range->sort);
		if (!s->less) { /* the pivot is the least number, which the next round splits off */
			s->low = s->pivot;
			continue;
		}
		if (s->less < s->count)
			numbers->intervals[numbers->interval_count++] =
				(struct interval){ .first = s->first + s->less,
						   .count = s->count - s->less,
						   .low = s->pivot,
						   .high = s->high };
		s->count = s->less;
		s->high = s->pivot - 1;
	}
}

static void finish_interval(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	const struct psi_range *const range = numbers->range;
	const struct interval *const interval = &numbers->intervals[index];
	const uint64_t start_ns = psi_event_clock(range->sort);

	if (needs_sorting(numbers, interval) && !psi_stopped(range->sort)) {
		psi_sort_numbers(&numbers->of, psi_range_row(range, interval->first),
				 interval->count, NULL);
		psi_report_step(range, PSORT_PHASE_SORT, lane, interval->count, start_ns);
	}
	psi_report_step(range, PSORT_PHASE_PLACE, lane, interval->count,
			psi_event_clock(range->sort));
}

/* The size up to which one lane sorts an interval whole. */
static size_t small_for(const struct psi_range *range)
{
	const size_t least = psi_max(INTERVAL_MIN_WORDS, range->sort->tuning->lane_rows / 2);
	const size_t lanes = range->context.lanes;
	const size_t share = range->count / lanes;
	/*
	 * A round makes the lanes meet three times. For short intervals, that pays only until every
	 * lane has one.
	 */
	const size_t worth_a_round = psi_min(2 * range->sort->tuning->lane_rows, share - share / 4);
	size_t small = lanes > 1 ? psi_max(share / INTERVALS_PER_LANE, worth_a_round) : SIZE_MAX;

	if (range->ranks)
		small = psi_min(small, range->ranks->next_cut ?
					       range->ranks->next_cut(range->ranks, 0) / 16 :
					       range->ranks->end - range->ranks->first);
	return psi_max(least, psi_min(small, INTERVAL_MAX_WORDS));
}

/* Without memory for the lists, the whole stays one interval for one lane. */
static void cut_and_finish(struct numbers *numbers, struct interval whole)
{
	const struct psi_allocator *const allocator = numbers->range->context.allocator;
	const size_t small = small_for(numbers->range), room = 8 * (whole.count / small + 8);
	struct interval *const intervals =
		whole.count > small ? psi_allocate(allocator, room, sizeof whole) : NULL;

	numbers->stripes = intervals ? psi_allocate(allocator,
						    room + whole.count / STRIPE_MAX_WORDS +
							    (size_t)2 * STRIPES_PER_LANE *
								    numbers->range->context.lanes,
						    sizeof *numbers->stripes) :
				       NULL;
	numbers->intervals = intervals ? intervals : &whole;
	numbers->intervals[0] = whole;
	numbers->interval_count = 1;
	for (size_t stripes;
	     numbers->stripes && !psi_stopped(numbers->range->sort) &&
	     (stripes = plan_round(numbers, small, room - numbers->interval_count));)
		run_round(numbers, stripes);
	psi_range_run(numbers->range, numbers->interval_count, finish_interval, numbers);
	psi_release(numbers->stripes);
	psi_release(intervals);
}

bool psi_sort_bare_numbers(const struct psi_range *range)
{
	const size_t size = range->order->row_size;

	if (!psi_is_bare_number(range->order) || !psi_is_word_sized(size) ||
	    (uintptr_t)range->rows % size)
		return false;

	struct numbers numbers = { .range = range, .of = psi_numbers_of(range->order->keys) };

	if (!numbers.of.kernel->beats_radix && !range->ranks)
		return false;
	if (numbers.of.is_float)
		psi_range_scan(range, psi_scan_tasks(range), seek_nan, &numbers);
	if (!numbers.has_nan)
		cut_and_finish(&numbers, (struct interval){ .count = range->count,
							    .high = psi_word_max(size) });
	return !numbers.has_nan;
}
