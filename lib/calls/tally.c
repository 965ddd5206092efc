/*
 * A counting sort of indices, for tags that hold all of the keys in a few bits.
 *
 * Lanes note each row's tag, and count the tags of each stripe of the rows. Sums of those counts,
 * by tag and then by stripe, say where each stripe's rows with each tag go. A second pass writes
 * the indices there, in their input order.
 *
 * A value that the dictionaries lack has an even tag, which other such values may share. The rows
 * with such a tag are then sorted by their keys.
 *
 * Memory: one or two bytes a row.
 */
#include "calls/tally.h"

#include "engine/engine.h"
#include "order/prepare.h"

/* More stripes than lanes let a slow lane take fewer. Each must have rows to repay its counters. */
enum { STRIPES_PER_LANE = 4, ROWS_PER_COUNTER = 8 };

struct tally {
	struct psi_tags *tags;
	size_t *indices;
	size_t values; /* that a tag can have */
	size_t stripes;
	size_t *places; /* for each stripe and value: a count, and then the next place */
	void *noted;	/* each row's tag */
	size_t end;	/* no index from here on is needed */
	struct psi_range untagged;
};

PSI_INLINE void count_rows(const struct tally *tally, size_t stripe, bool two_bytes)
{
	const struct psi_range *const table = tally->tags->table;
	const size_t end = psi_share(table->count, tally->stripes, stripe + 1);
	const unsigned shift = 64 - tally->tags->whole_bits;
	size_t *const counts = tally->places + stripe * tally->values;
	void *const noted = tally->noted;
	uint64_t tags[PSI_BATCH_MAX_ROWS];

	memset(counts, 0, tally->values * sizeof *counts);
	for (size_t at = psi_share(table->count, tally->stripes, stripe), count;
	     at < end && !psi_stopped(table->sort); at += count) {
		count = psi_min(PSI_BATCH_MAX_ROWS, end - at);
		psi_tags_make(tally->tags, at, count, tags);
		for (size_t i = 0; i < count; i++) {
			const size_t tag = (size_t)(tags[i] >> shift);

			if (two_bytes)
				((uint16_t *)noted)[at + i] = (uint16_t)tag;
			else
				((uint8_t *)noted)[at + i] = (uint8_t)tag;
			counts[tag]++;
		}
	}
}

static void count_stripe(void *context, unsigned lane, size_t stripe)
{
	const struct tally *const tally = context;

	(void)lane;
	if (tally->tags->whole_bits > 8)
		count_rows(tally, stripe, true);
	else
		count_rows(tally, stripe, false);
}

static void add_up(struct tally *tally, size_t wanted)
{
	for (size_t value = 0, sum = 0; value < tally->values; value++) {
		const bool is_needed = sum < wanted;

		for (size_t stripe = 0; stripe < tally->stripes; stripe++) {
			size_t *const place = &tally->places[stripe * tally->values + value];
			const size_t count = *place;

			*place = sum;
			sum += count;
		}
		if (is_needed)
			tally->end = value % 2 || !tally->tags->codes.missed ?
					     psi_min(sum, wanted) :
					     sum;
	}
}

PSI_INLINE void place_rows(struct tally tally, size_t first, size_t end, size_t *restrict places,
			   bool two_bytes)
{
	for (size_t i = first; i < end; i++) {
		const size_t place = places[two_bytes ? ((const uint16_t *)tally.noted)[i] :
							((const uint8_t *)tally.noted)[i]]++;

		/* The hardware cannot prefetch for as many destinations as there are values. */
		if (place < tally.end) {
			__builtin_prefetch((const void *)((uintptr_t)(tally.indices + place) + 128),
					   1);
			tally.indices[place] = i;
		}
	}
}

static void place_stripe(void *context, unsigned lane, size_t stripe)
{
	const struct tally *const tally = context;
	const struct psi_range *const table = tally->tags->table;
	const size_t end = psi_share(table->count, tally->stripes, stripe + 1);
	size_t *const places = tally->places + stripe * tally->values;

	for (size_t at = psi_share(table->count, tally->stripes, stripe), count;
	     at < end && !psi_stopped(table->sort); at += count) {
		const uint64_t start_ns = psi_event_clock(table->sort);

		count = psi_min(table->sort->tuning->task_rows, end - at);
		if (tally->tags->whole_bits > 8)
			place_rows(*tally, at, at + count, places, true);
		else
			place_rows(*tally, at, at + count, places, false);
		psi_report_step(table, PSORT_PHASE_PLACE, lane, count, start_ns);
	}
}

/* The last stripe's places have by now moved on to the end of each value's rows. */
static void sort_even_tag(void *context, unsigned lane, size_t half)
{
	const struct tally *const tally = context;
	const size_t *const ends = tally->places + (tally->stripes - 1) * tally->values;
	const size_t first = half ? ends[2 * half - 1] : 0, end = ends[2 * half];

	if (end - first > 1 && end <= tally->end)
		psi_sort_range(psi_range_for_lane(&tally->untagged, first, end - first, lane));
}

static void sort_missed_values(struct tally *tally)
{
	const struct psi_range *const table = tally->tags->table;
	struct psi_order order;

	psi_order_index(&order, table->order, table->rows, SIZE_MAX);
	tally->untagged = *table;
	tally->untagged.order = &order;
	tally->untagged.rows = (unsigned char *)tally->indices;
	tally->untagged.ranks = NULL;
	tally->untagged.provisional = true;
	psi_range_run(table, tally->values / 2, sort_even_tag, tally);
	tally->untagged.order = NULL;
}

bool psi_tally_indices(struct psi_tags *tags, size_t *indices, size_t wanted)
{
	const struct psi_range *const table = tags->table;
	const size_t lanes = table->context.lanes;

	if (!tags->whole_bits || tags->whole_bits > PSI_TALLIED_MAX_BITS)
		return false;

	const size_t values = (size_t)1 << tags->whole_bits;
	const size_t stripes = psi_min(lanes > 1 ? STRIPES_PER_LANE * lanes : 1,
				       table->count / values / ROWS_PER_COUNTER);
	const size_t sizes[] = { stripes * values * sizeof(size_t),
				 table->count * psi_divide_up(tags->whole_bits, 8) };
	struct psi_buffer memory = { 0 };
	void *parts[PSI_COUNT(sizes)];

	if (!stripes ||
	    psi_buffer_divide(&memory, table->context.allocator, sizes, parts, PSI_COUNT(sizes)))
		return false;

	struct tally tally = { tags, indices, values, stripes, parts[0], parts[1] };

	psi_range_run(table, stripes, count_stripe, &tally);
	add_up(&tally, wanted);
	psi_range_run(table, stripes, place_stripe, &tally);
	if (tags->codes.missed && !psi_stopped(table->sort))
		sort_missed_values(&tally);
	psi_buffer_free(&memory);
	return true;
}
