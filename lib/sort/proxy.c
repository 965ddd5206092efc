/*
 * Reads the next key bytes of each row into a slot, and sorts the slots. Rows that still tie are
 * read again from where their slots ended. A group that this barely shrinks goes to the merge sort,
 * which bounds both the time and the depth of recursion.
 */
#include "sort/proxy.h"

#include "merge/sort.h"
#include "sort/slots.h"

/* Up to here, comparing rows is cheaper than reading them again. */
enum { COMPARED_MAX_ROWS = 3 };

/* How many readings may leave more than three quarters of a group tied. */
enum { POOR_ROUNDS_MAX = 10 };

/* So few rows mostly differ in their first bytes. */
enum { FEW_ROWS = 64 };

/* One key rarely needs more than this to be told from its neighbours. */
enum { ONE_KEY_BYTES = 32 };

struct sorter {
	const struct psi_order *order;
	const unsigned char *rows;
	uint64_t *work;
};

static size_t slot_width(const struct psi_order *order, struct psi_place at)
{
	if (at.key == PSI_TAGS)
		return 8;

	const size_t bound = psi_stream_bound(order, at);

	if (bound >= ONE_KEY_BYTES)
		return bound > ONE_KEY_BYTES && order->key_count - at.key > 1 ? PSI_SLOT_MAX_BYTES :
										ONE_KEY_BYTES;
	if (bound % 8)
		return psi_round_up(bound, 8);
	return !bound || psi_reading_at(order, at, bound).counted ? bound + 8 : bound;
}

size_t psi_proxy_words(const struct psi_order *order)
{
	return order->key_count ? 2 + slot_width(order, (struct psi_place){ 0, 0 }) / 8 : 1;
}

static inline const unsigned char *row_at(const struct sorter *sorter, uint64_t position)
{
	return sorter->rows + position * sorter->order->row_size;
}

/* An odd number's inverse modulo 2^64, by Newton's method. */
static uint64_t inverse_of(uint64_t odd)
{
	uint64_t inverse = odd;

	for (int i = 0; i < 5; i++)
		inverse *= 2 - odd * inverse;
	return inverse;
}

/* The merge sort takes addresses. Multiplying by an inverse divides them back exactly. */
static void merge_group(const struct sorter *sorter, const struct psi_comparer *comparer,
			uint64_t *positions, size_t count, bool picked)
{
	const int twos = __builtin_ctzll(sorter->order->row_size);
	const uint64_t inverse = inverse_of(sorter->order->row_size >> twos);

	for (size_t i = 0; i < count; i++)
		positions[i] = (uintptr_t)row_at(sorter, picked ? positions[i] : i);
	psi_merge_addresses(comparer, positions, count, sorter->work);
	for (size_t i = 0; i < count; i++)
		positions[i] = ((positions[i] - (uintptr_t)sorter->rows) >> twos) * inverse;
}

/* Returns how many positions it has marked PSI_STILL_TIED. */
static size_t sort_by_slots(const struct sorter *sorter, const struct psi_batch *batch,
			    const struct psi_reading *reading, uint64_t *positions)
{
	const size_t count = batch->count;
	uint64_t *const indices = sorter->work + count * (reading->width / 8);
	struct psi_slots slots = { (unsigned char *)sorter->work, count, reading->width, 0 };

	if (!psi_comparer_is_set(&sorter->order->last))
		slots.open_from = reading->ends	   ? UINT8_MAX + 1 :
				  reading->counted ? (unsigned)reading->width :
						     0;
	psi_read_slots(sorter->order, batch, reading, (unsigned char *)sorter->work);
	if (!batch->picks)
		return psi_sort_slots(&slots, positions, indices);

	const size_t marked = psi_sort_slots(&slots, indices, indices + count);

	for (size_t i = 0; i < count; i++)
		indices[i] =
			positions[indices[i] & ~PSI_STILL_TIED] | (indices[i] & PSI_STILL_TIED);
	memcpy(positions, indices, count * sizeof *positions);
	return marked;
}

/* Where the rows that tie with this one in a reading go on. */
static struct psi_place place_after(const struct psi_order *order, const unsigned char *row,
				    const struct psi_reading *reading)
{
	unsigned char slot[PSI_SLOT_MAX_BYTES];

	if (psi_comparer_is_set(&order->last)) {
		psi_read_slots(order, &(struct psi_batch){ .rows = row, .count = 1 }, reading,
			       slot);
		if (!psi_goes_on(reading, slot[reading->width - 1]))
			return psi_stream_end(order);
	}
	return psi_stream_after(order, row, reading);
}

static void sort_group(const struct sorter *sorter, struct psi_place at, uint64_t *positions,
		       size_t count, bool picked, unsigned poor_rounds)
{
	const struct psi_order *const order = sorter->order;

	if (at.key == order->key_count) {
		if (psi_comparer_is_set(&order->last))
			merge_group(sorter, &order->last, positions, count, picked);
		for (size_t i = 0; !picked && !psi_comparer_is_set(&order->last) && i < count; i++)
			positions[i] = i;
		return;
	}
	if (count <= COMPARED_MAX_ROWS || poor_rounds > POOR_ROUNDS_MAX) {
		merge_group(sorter, &order->comparer, positions, count, picked);
		return;
	}

	const struct psi_reading reading =
		psi_reading_at(order, at, !picked && count <= FEW_ROWS ? 8 : slot_width(order, at));
	struct psi_batch batch = { sorter->rows, count, picked ? positions : NULL, UINT64_MAX };

	for (size_t marked = sort_by_slots(sorter, &batch, &reading, positions), end = 1; marked;) {
		while (!(positions[end] & PSI_STILL_TIED))
			end++;

		uint64_t *const group = positions + end - 1;
		const unsigned char *const model = row_at(sorter, *group);

		for (batch.count = 1; end < count && positions[end] & PSI_STILL_TIED; batch.count++)
			positions[end++] &= ~PSI_STILL_TIED;
		marked -= batch.count - 1;

		/* A group that has hardly shrunk may share much more. */
		const bool poor = batch.count > count - count / 4;

		batch.picks = group;
		at = place_after(order, model, &reading);
		if (poor && poor_rounds)
			at = psi_stream_parting(order, &batch, model, at, psi_stream_end(order));
		sort_group(sorter, at, group, batch.count, true, poor_rounds + poor);
	}
}

void psi_sort_positions(const struct psi_order *order, const unsigned char *rows,
			struct psi_place from, uint64_t *positions, size_t count, bool picked,
			uint64_t *work)
{
	/* Whole keys are read faster, if they fit a slot anyway. */
	if (from.offset &&
	    psi_stream_bound(order, (struct psi_place){ from.key, 0 }) < ONE_KEY_BYTES)
		from.offset = 0;
	sort_group(&(struct sorter){ order, rows, work }, from, positions, count, picked, 0);
}
