/*
 * Sorts bare numbers in place. Equal numbers have equal bits, so no order among them can show.
 *
 * Numbers are mapped to unsigned words, and NaNs are moved to the end. Then, round by round, each
 * large segment is cut in two: lanes partition its stripes around one pivot, and exchange the words
 * that landed on the wrong side of the cut. Last, lanes sort whole segments and map them back.
 */
#include "engine/sort.h"
#include "order/key.h"
#include "sort/move.h"
#include "sort/word.h"

#include <stdlib.h>

enum { SEGMENTS_PER_LANE = 12, PIVOT_SAMPLES = 512 };

/* Bounds on the work in one task. The upper ones keep cancelling prompt. */
enum { SEGMENT_MIN_WORDS = 1 << 12, SEGMENT_MAX_WORDS = 1 << 21, STRIPE_MAX_WORDS = 1 << 24 };

/* Twice what even halving needs for any array that fits in memory. */
enum { ROUNDS_MAX = 48 };

struct segment {
	size_t first;
	size_t count;
	uint64_t low; /* no word is less */
	uint64_t high;
	/* While it is being cut. */
	uint64_t pivot;
	size_t first_stripe;
	size_t stripe_count; /* 0 if it is not */
	size_t less;
};

struct stripe {
	const struct segment *segment;
	size_t first;
	size_t count;
	size_t less;
};

struct numbers {
	const struct psi_range *range;
	const struct psi_words *kernel;
	struct psi_word_map map, unmap;
	size_t map_stripes;
	atomic_bool has_nan;
	struct segment *segments;
	size_t segment_count;
	struct stripe *stripes;
};

bool psi_are_numbers(const struct psi_sort *sort)
{
	const struct psi_request *const request = sort->request;
	const size_t size = request->order->row_size;

	return (size == 4 || size == 8) && sort->order.key_count == 1 && !sort->order.hops &&
	       psi_key_is_number(sort->order.keys) && sort->order.keys->length == size &&
	       (uintptr_t)sort->rows % size == 0 && !request->order->compare && !request->sorter &&
	       !request->parts && sort->limit > request->count / 8;
}

static unsigned char *word_at(const struct numbers *numbers, size_t i)
{
	return numbers->range->sort->rows + i * numbers->kernel->width;
}

static void choose_maps(struct numbers *numbers)
{
	const struct psi_number *const number = numbers->range->sort->order.numbers;
	const size_t shift = 64 - 8 * number->width;
	const uint64_t magnitude = (uint64_t)INT64_MAX >> shift, flip = number->flip >> shift;
	const uint64_t if_negative = number->infinity ? magnitude : 0;
	const uint64_t infinity = number->infinity ? number->infinity >> shift : magnitude;

	numbers->map = (struct psi_word_map){ 0, if_negative, flip, infinity };
	numbers->unmap = (struct psi_word_map){ flip, if_negative, 0, infinity };
}

static void map_stripe(void *context, unsigned lane, size_t stripe)
{
	struct numbers *const numbers = context;
	const size_t first = psi_share(numbers->range->count, numbers->map_stripes, stripe);
	const size_t end = psi_share(numbers->range->count, numbers->map_stripes, stripe + 1);

	(void)lane;
	if (numbers->kernel->map(word_at(numbers, first), end - first, &numbers->map))
		numbers->has_nan = true;
}

/* Moves the NaNs to the end, in their order and mapped back. Returns how many words are left. */
static size_t set_nans_aside(const struct numbers *numbers)
{
	const size_t width = numbers->kernel->width, count = numbers->range->count;
	const uint64_t infinity = numbers->map.infinity, magnitude = psi_word_max(width) >> 1;
	void *const words = word_at(numbers, 0);
	size_t end = count;

	for (size_t i = count; i--;) {
		const uint64_t word = psi_word_get(words, i, width);
		const uint64_t bits = word ^ numbers->unmap.before;

		if (((bits > magnitude ? ~bits : bits) & magnitude) > infinity) {
			psi_word_set(words, i, width, psi_word_get(words, --end, width));
			psi_word_set(words, end, width, word);
		}
	}
	numbers->kernel->map(word_at(numbers, end), count - end, &numbers->unmap);
	return end;
}

static void choose_pivot(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	struct segment *const segment = &numbers->segments[index];
	const size_t width = numbers->kernel->width;
	uint64_t sample[PIVOT_SAMPLES];

	(void)lane;
	if (!segment->stripe_count)
		return;
	for (size_t i = 0; i < PIVOT_SAMPLES; i++)
		psi_word_set(sample, i, width,
			     psi_word_get(word_at(numbers, segment->first),
					  psi_sample_position(segment->count, PIVOT_SAMPLES, i),
					  width));
	psi_sort_words(numbers->kernel, sample, PIVOT_SAMPLES);
	segment->pivot = psi_word_get(sample, PIVOT_SAMPLES / 2, width);
	segment->pivot += segment->pivot == segment->low;
}

static void partition_stripe(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	struct psi_sort *const sort = numbers->range->sort;
	struct stripe *const stripe = &numbers->stripes[index];
	const uint64_t start_ns = psi_event_clock(sort);

	if (psi_stopped(sort))
		return;
	stripe->less = numbers->kernel->partition(word_at(numbers, stripe->first), stripe->count,
						  stripe->segment->pivot);
	psi_report_step(sort, PSORT_PHASE_SPLIT, lane, stripe->count, start_ns);
}

/* The words of a stripe that are on the wrong side of the cut, among its lesser or its others. */
static size_t misplaced(const struct stripe *stripe, bool lesser, size_t *first)
{
	const size_t cut = stripe->segment->first + stripe->segment->less;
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

/* Exchanges this stripe's share of its segment's misplaced words. */
static void exchange_share(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	const struct segment *const segment = numbers->stripes[index].segment;
	const struct stripe *const stripes = numbers->stripes + segment->first_stripe;
	const size_t share = index - segment->first_stripe;
	size_t total = 0, left, right;

	(void)lane;
	if (segment->stripe_count < 2)
		return;
	for (size_t i = 0; i < segment->stripe_count; i++)
		total += misplaced(&stripes[i], true, &left);

	const size_t end = psi_share(total, segment->stripe_count, share + 1);

	for (size_t rank = psi_share(total, segment->stripe_count, share), count;
	     rank < end && !psi_stopped(numbers->range->sort); rank += count) {
		count = psi_min(end - rank, psi_min(find_misplaced(stripes, false, rank, &left),
						    find_misplaced(stripes, true, rank, &right)));
		psi_swap_bytes(word_at(numbers, left), word_at(numbers, right),
			       count * numbers->kernel->width);
	}
}

/* Lays stripes over the segments that are larger than small. Returns their number. */
static size_t plan_round(const struct numbers *numbers, size_t small, size_t stripe_words,
			 size_t room)
{
	size_t count = 0;

	for (size_t s = 0; s < numbers->segment_count; s++) {
		struct segment *const segment = &numbers->segments[s];
		const bool cut = segment->count > small && segment->low < segment->high && room;

		room -= cut;
		segment->first_stripe = count;
		segment->stripe_count =
			cut ? psi_max(1, (segment->count + stripe_words / 2) / stripe_words) : 0;
		for (size_t i = 0; i < segment->stripe_count; i++) {
			const size_t first = psi_share(segment->count, segment->stripe_count, i);
			const size_t end = psi_share(segment->count, segment->stripe_count, i + 1);

			numbers->stripes[count++] =
				(struct stripe){ segment, segment->first + first, end - first, 0 };
		}
	}
	return count;
}

static void run_round(struct numbers *numbers, size_t stripe_count)
{
	const struct psi_range *const range = numbers->range;
	const size_t segment_count = numbers->segment_count;

	psi_range_run(range, segment_count, choose_pivot, numbers);
	psi_range_run(range, stripe_count, partition_stripe, numbers);
	for (struct segment *s = numbers->segments; s < numbers->segments + segment_count; s++) {
		s->less = 0;
		for (size_t i = 0; i < s->stripe_count; i++)
			s->less += numbers->stripes[s->first_stripe + i].less;
	}
	psi_range_run(range, stripe_count, exchange_share, numbers);
	for (struct segment *s = numbers->segments; s < numbers->segments + segment_count; s++) {
		if (!s->stripe_count)
			continue;
		numbers->segments[numbers->segment_count++] =
			(struct segment){ .first = s->first + s->less,
					  .count = s->count - s->less,
					  .low = s->pivot,
					  .high = s->high };
		s->count = s->less;
		s->high = s->pivot - 1;
	}
}

static void finish_segment(void *context, unsigned lane, size_t index)
{
	const struct numbers *const numbers = context;
	struct psi_sort *const sort = numbers->range->sort;
	const struct segment *const segment = &numbers->segments[index];
	void *const words = word_at(numbers, segment->first);
	uint64_t start_ns = psi_event_clock(sort);

	if (segment->low < segment->high && !psi_stopped(sort)) {
		psi_sort_words(numbers->kernel, words, segment->count);
		psi_report_step(sort, PSORT_PHASE_SORT, lane, segment->count, start_ns);
		start_ns = psi_event_clock(sort);
	}
	if (numbers->map.after)
		numbers->kernel->map(words, segment->count, &numbers->unmap);
	if (!psi_stopped(sort))
		psi_report_step(sort, PSORT_PHASE_PLACE, lane, segment->count, start_ns);
}

/* Without memory for the lists, the whole stays one segment for one lane. */
static void cut_and_finish(struct numbers *numbers, struct segment whole)
{
	const unsigned lanes = numbers->range->lanes;
	const size_t share = lanes > 1 ? whole.count / lanes / SEGMENTS_PER_LANE : SIZE_MAX;
	const size_t small = psi_max(SEGMENT_MIN_WORDS, psi_min(share, SEGMENT_MAX_WORDS));
	const size_t stripe_words =
		psi_max(SEGMENT_MIN_WORDS, psi_min(whole.count / lanes, STRIPE_MAX_WORDS));
	const size_t room = 8 * (whole.count / small + 1);
	struct segment *const segments = whole.count > small ? calloc(room, sizeof whole) : NULL;

	numbers->stripes = segments ? calloc(room, sizeof *numbers->stripes) : NULL;
	numbers->segments = segments ? segments : &whole;
	numbers->segments[0] = whole;
	numbers->segment_count = 1;
	for (unsigned round = 0; numbers->stripes && round < ROUNDS_MAX; round++) {
		const size_t stripe_count =
			plan_round(numbers, small, stripe_words, room - numbers->segment_count);

		if (!stripe_count || psi_stopped(numbers->range->sort))
			break;
		run_round(numbers, stripe_count);
	}
	psi_range_run(numbers->range, numbers->segment_count, finish_segment, numbers);
	free(numbers->stripes);
	free(segments);
}

void psi_sort_numbers(const struct psi_range *range)
{
	const size_t width = range->sort->order.row_size;
	struct numbers numbers = { .range = range,
				   .kernel =
					   width == 4 ? &psi_kernel()->narrow : &psi_kernel()->wide,
				   .map_stripes = psi_stripe_count(range) };
	struct segment whole = { .count = range->count, .high = psi_word_max(width) };

	choose_maps(&numbers);
	/* Only unsigned ascending numbers are words already. */
	if (numbers.map.after)
		psi_range_run(range, numbers.map_stripes, map_stripe, &numbers);
	if (numbers.has_nan) {
		const uint64_t start_ns = psi_event_clock(range->sort);

		whole.count = set_nans_aside(&numbers);
		psi_report_step(range->sort, PSORT_PHASE_PLACE, 0, range->count - whole.count,
				start_ns);
	}
	cut_and_finish(&numbers, whole);
}
