/*
 * Finds the stable order of rows by any keys, without comparing rows.
 *
 * A comparison of two rows must find their keys, follow pointers, and skip the prefix that they
 * share, and a sort makes about log2(n) of them for each row. Instead, this reads the next 8 to 48
 * key bytes of every row once, into a slot. The slots lie side by side in the cache, and are sorted
 * through proxies (slots.c). Most rows are then in order. Those that still tie form groups, and
 * each group is sorted in the same way, from the place where its slots ended.
 *
 *	work	| slots ...          | proxies | spare |	used afresh for each group
 *
 * Between steps, positions holds every row once, in the right order but for the order within
 * groups. Within a group the positions ascend, so ties that are never broken keep their input
 * order.
 *
 * That is slow for rows that share thousands of bytes. So a group that a step has barely shrunk is
 * sorted by where each row parts from one of them, the model, and by which way it goes there:
 *
 *	less	  a b a			These are in order, and each byte was read once. Rows
 *	less	  a b c d a		that part at the same place, in the same way, are a group
 *	model	  a b c d e f		that goes on from that place.
 *	greater	  a b c z
 *
 * After too many steps that barely shrink a group it goes to the merge sort, which bounds both the
 * time and the depth of recursion. So do rows whose keys all tie, if the order has a comparator.
 */
#include "sort/proxy.h"

#include "kernel/word.h"
#include "merge/sort.h"
#include "sort/slots.h"

/* Up to here, comparing rows is cheaper than reading them again. */
enum { COMPARED_MAX_ROWS = 3 };

/* So many steps may leave over 3/4 of a group tied. By then a merge sort would have cost less. */
enum { POOR_ROUNDS_MAX = 10 };

/* So few rows mostly differ in their first 8 bytes, so their first slots hold no more. */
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

	const size_t bound = psi_key_bytes_bound(order, at);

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

/* The place from which to read on, for the group of rows whose slots equal this row's. */
static struct psi_place place_after(const struct psi_order *order, const unsigned char *row,
				    const struct psi_reading *reading)
{
	unsigned char slot[PSI_SLOT_MAX_BYTES];

	if (psi_comparer_is_set(&order->last)) {
		psi_read_slots(order, &(struct psi_batch){ .rows = row, .count = 1 }, reading,
			       slot);
		if (!psi_goes_on(reading, slot[reading->width - 1]))
			return psi_end_place(order);
	}
	return psi_place_after(order, row, reading);
}

/* Finds the next group of marked positions from *end on, unmarks it, and returns its start. */
static uint64_t *next_group(uint64_t *positions, size_t count, size_t *end)
{
	while (!(positions[*end] & PSI_STILL_TIED))
		++*end;

	uint64_t *const group = positions + *end - 1;

	while (*end < count && positions[*end] & PSI_STILL_TIED)
		positions[(*end)++] &= ~PSI_STILL_TIED;
	return group;
}

static bool is_poor(size_t group_rows, size_t count)
{
	return group_rows > count - count / 4;
}

static void sort_group(const struct sorter *sorter, struct psi_place at, uint64_t *positions,
		       size_t count, bool picked, unsigned poor_rounds);

/*
 * A row that is less than the model sorts earlier the sooner it parts, and one that is greater
 * sorts later. So the offset counts up to the middle, and down from the top. Returns how many
 * positions it has marked PSI_STILL_TIED.
 */
static size_t sort_by_partings(const struct sorter *sorter, const unsigned char *model,
			       struct psi_place at, uint64_t *positions, size_t count)
{
	const unsigned index_bits = psi_bit_width(count - 1);
	const uint64_t index_mask = (UINT64_C(1) << index_bits) - 1,
		       middle = PSI_STILL_TIED >> index_bits;
	uint64_t *const words = sorter->work, before = UINT64_MAX;
	size_t marked = 0;

	for (size_t i = 0; i < count; i++) {
		int sign;
		const uint64_t offset = psi_key_parting(sorter->order, row_at(sorter, positions[i]),
							model, at, &sign)
						.offset;

		PSI_ASSERT(offset < middle - 1);
		words[i] = (sign < 0 ? offset :
			    sign     ? 2 * middle - 2 - offset :
				       middle)
				   << index_bits |
			   i;
	}
	psi_sort_words(&psi_kernel()->words64, words, count);
	for (size_t i = 0; i < count; i++) {
		const bool ties = words[i] >> index_bits == before;

		before = words[i] >> index_bits;
		words[i] = positions[words[i] & index_mask] | (ties ? PSI_STILL_TIED : 0);
		marked += ties;
	}
	memcpy(positions, words, count * sizeof *positions);
	return marked;
}

static void sort_long_group(const struct sorter *sorter, struct psi_place at, uint64_t *positions,
			    size_t count, unsigned poor_rounds)
{
	const unsigned char *const model = row_at(sorter, positions[psi_scramble(count) % count]);

	for (size_t marked = sort_by_partings(sorter, model, at, positions, count), end = 1;
	     marked;) {
		uint64_t *const group = next_group(positions, count, &end);
		const size_t rows = (size_t)(positions + end - group);
		int sign;

		marked -= rows - 1;
		sort_group(sorter,
			   rows <= COMPARED_MAX_ROWS ?
				   at :
				   psi_key_parting(sorter->order, row_at(sorter, *group), model, at,
						   &sign),
			   group, rows, true, poor_rounds);
	}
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
	const struct psi_batch batch = { sorter->rows, count, picked ? positions : NULL,
					 UINT64_MAX };

	for (size_t marked = sort_by_slots(sorter, &batch, &reading, positions), end = 1; marked;) {
		uint64_t *const group = next_group(positions, count, &end);
		const size_t rows = (size_t)(positions + end - group);
		const bool poor = is_poor(rows, count);

		PSI_ASSERT(rows >= 2 && rows - 1 <= marked && group[0] < group[1]);
		marked -= rows - 1;
		at = place_after(order, row_at(sorter, *group), &reading);
		if (poor && (picked || poor_rounds) && at.key < order->key_count &&
		    rows > COMPARED_MAX_ROWS)
			sort_long_group(sorter, at, group, rows, poor_rounds + 1);
		else
			sort_group(sorter, at, group, rows, true, poor_rounds + poor);
	}
}

void psi_sort_positions(const struct psi_order *order, const unsigned char *rows,
			struct psi_place from, uint64_t *positions, size_t count, bool picked,
			uint64_t *work)
{
	/* Whole keys are read faster, if they fit a slot anyway. */
	if (from.offset &&
	    psi_key_bytes_bound(order, (struct psi_place){ from.key, 0 }) < ONE_KEY_BYTES)
		from.offset = 0;
	sort_group(&(struct sorter){ order, rows, work }, from, positions, count, picked, 0);
}
