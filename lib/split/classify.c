/* Finds each row's bucket. Several rows search at once, without branches, to hide the latency. */
#include "split/splitter.h"

enum { GROUP = 8 };

/* Turns each window into the number of its slot. count is a multiple of GROUP. */
static void find_slots(const struct psi_splitter *splitter, uint64_t *windows, size_t count)
{
	const uint64_t *const tree = splitter->tree;
	const unsigned levels = splitter->levels;

	for (uint64_t *group = windows; group < windows + count; group += GROUP) {
		size_t nodes[GROUP] = { 1, 1, 1, 1, 1, 1, 1, 1 };

		for (unsigned level = 0; level < levels; level++)
#pragma GCC unroll 8
			for (size_t i = 0; i < GROUP; i++)
				nodes[i] = 2 * nodes[i] + (tree[nodes[i]] < group[i]);
#pragma GCC unroll 8
		for (size_t i = 0; i < GROUP; i++)
			group[i] = nodes[i] - ((size_t)1 << levels);
	}
}

/* The bucket of a row that is after every pivot before this one, and not after the next. */
static inline uint16_t settle(const struct psi_comparer *comparer, const struct psi_pivot *pivot,
			      const unsigned char *row)
{
	if (pivot->frequent && !psi_after(comparer, pivot->row, row))
		return (uint16_t)(pivot->bucket + 1 + psi_after(comparer, row, pivot->row));
	return psi_after(comparer, row, pivot->row) ? pivot->bucket_after : pivot->bucket;
}

/* Searches one slot's pivots for count consecutive rows, at most GROUP. */
PSI_INLINE void search_pivots(const struct psi_splitter *splitter, const struct psi_slot *slot,
			      const unsigned char *rows, size_t count, uint16_t *buckets)
{
	const struct psi_comparer comparer = splitter->order->comparer;
	const size_t size = splitter->order->row_size;
	const struct psi_pivot *found[GROUP];

	for (size_t i = 0; i < count; i++)
		found[i] = splitter->pivots + slot->first_pivot;
	for (size_t left = slot->pivot_count; left > 1; left -= left / 2)
		for (size_t i = 0; i < count; i++) {
			const size_t half = left / 2;

			found[i] += half & -(size_t)psi_after(&comparer, rows + i * size,
							      found[i][half - 1].row);
		}
	for (size_t i = 0; i < count; i++)
		buckets[i] = settle(&comparer, found[i], rows + i * size);
}

static void classify_by_comparing(const struct psi_splitter *splitter, const unsigned char *rows,
				  size_t count, uint16_t *buckets)
{
	for (size_t i = 0; i < count; i += GROUP)
		search_pivots(splitter, splitter->slots, rows + i * splitter->order->row_size,
			      psi_min(GROUP, count - i), buckets + i);
}

static void classify_by_keys(const struct psi_splitter *splitter, const unsigned char *rows,
			     size_t count, uint16_t *buckets)
{
	const struct psi_order *const order = splitter->order;
	const struct psi_slot *const slots = splitter->slots;
	uint64_t windows[PSI_CLASSIFY_MAX_ROWS + GROUP];
	uint16_t undecided[PSI_CLASSIFY_MAX_ROWS];
	size_t undecided_count = 0;

	order->reader->windows(order, rows, count, splitter->model, splitter->depth, windows);
	memset(windows + count, 0, GROUP * sizeof *windows);
	find_slots(splitter, windows, psi_divide_up(count, GROUP) * GROUP);
	for (size_t i = 0; i < count; i++) {
		const struct psi_slot slot = slots[windows[i]];

		buckets[i] = slot.bucket;
		undecided[undecided_count] = (uint16_t)i;
		undecided_count += slot.pivot_count > 0;
	}
	for (size_t u = 0; u < undecided_count; u++) {
		const size_t i = undecided[u];

		search_pivots(splitter, &slots[windows[i]], rows + i * order->row_size, 1,
			      &buckets[i]);
	}
}

void psi_classify(const struct psi_splitter *splitter, const unsigned char *rows, size_t count,
		  uint16_t *buckets, size_t *sizes)
{
	if (splitter->order->reader)
		classify_by_keys(splitter, rows, count, buckets);
	else
		classify_by_comparing(splitter, rows, count, buckets);
	for (size_t i = 0; i < count; i++)
		sizes[buckets[i]]++;
}
