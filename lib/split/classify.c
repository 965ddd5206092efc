/* Finds each row's bucket. Several rows search at once, without branches, to hide the latency. */
#include "sort/move.h"
#include "split/splitter.h"

enum { GROUP = 8 };

#define FOR_GROUP(i) _Pragma("GCC unroll 8") for (size_t i = 0; i < GROUP; i++)

/* One step down the tree. gcc takes twice the instructions for it, in the hottest loop here. */
PSI_INLINE size_t descend(size_t node, uint64_t bound, uint64_t window)
{
#ifdef __x86_64__
	__asm__("cmp %2, %1; adc %0, %0" : "+r"(node) : "r"(bound), "rm"(window) : "cc");
	return node;
#else
	return 2 * node + (bound < window);
#endif
}

/*
 * Turns each window into the number of its slot, in whole groups. The search leaves the memory bus
 * idle, so meanwhile it fetches the rows that come next.
 */
static void find_slots(const struct psi_splitter *splitter, uint64_t *windows, size_t count,
		       const unsigned char *next_rows)
{
	const uint64_t *const tree = splitter->tree;
	const unsigned levels = splitter->levels;
	const size_t size = splitter->order->row_size;
	size_t ahead = splitter->order->hops ? 0 : splitter->order->offset;

	for (uint64_t *group = windows; group < windows + count; group += GROUP) {
		size_t nodes[GROUP] = { 1, 1, 1, 1, 1, 1, 1, 1 };

		for (const size_t end = ahead + GROUP * size; ahead < end;
		     ahead += psi_max(size, 64))
			psi_prefetch_beyond(next_rows, ahead);
		for (unsigned level = 0; level < levels; level++)
			FOR_GROUP (i)
				nodes[i] = descend(nodes[i], tree[nodes[i]], group[i]);
		FOR_GROUP (i)
			group[i] = nodes[i] - ((size_t)1 << levels);
	}
}

static inline uint16_t search_slot(const struct psi_splitter *splitter, struct psi_slot slot,
				   const unsigned char *row)
{
	const struct psi_comparer *const comparer = &splitter->order->comparer;
	const struct psi_pivot *pivot = splitter->pivots + slot.first_pivot;

	for (size_t left = slot.pivot_count; left > 1; left -= left / 2)
		pivot += left / 2 & -(size_t)psi_after(comparer, row, pivot[left / 2 - 1].row);

	const int sign = psi_sign(comparer, row, pivot->row);

	return (uint16_t)(pivot->bucket + (sign > 0) + (pivot->frequent & (sign >= 0)));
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
	find_slots(splitter, windows, count, rows + count * order->row_size);
	for (size_t i = 0; i < count; i++)
		buckets[i] = slots[windows[i]].bucket;
	for (size_t i = 0; splitter->pivot_count && i < count; i++) {
		undecided[undecided_count] = (uint16_t)i;
		undecided_count += slots[windows[i]].pivot_count > 0;
	}
	for (size_t u = 0; u < undecided_count; u++) {
		const size_t i = undecided[u];

		buckets[i] = search_slot(splitter, slots[windows[i]], rows + i * order->row_size);
	}
}

/* Without keys, the tree holds the pivots themselves, and finds the first that a row is not after.
 */
PSI_INLINE void search_group(const struct psi_splitter *splitter, struct psi_comparer comparer,
			     bool plain, const unsigned char *rows, uint16_t *buckets)
{
	const uint64_t *const tree = splitter->tree;
	const size_t size = splitter->order->row_size, leaves = (size_t)1 << splitter->levels;
	size_t nodes[GROUP] = { 1, 1, 1, 1, 1, 1, 1, 1 };

	for (unsigned level = splitter->levels; level; level--)
		FOR_GROUP (i)
			nodes[i] = 2 * nodes[i] +
				   psi_after_by(comparer, plain, rows + i * size,
						(const void *)(uintptr_t)tree[nodes[i]]);
	FOR_GROUP (i) {
		const struct psi_pivot *const pivot =
			splitter->pivots + psi_min(nodes[i] - leaves, splitter->pivot_count);

		buckets[i] = pivot->bucket;
		if (pivot->frequent && !psi_after_by(comparer, plain, pivot->row, rows + i * size))
			buckets[i]++;
	}
}

static void classify_by_comparing(const struct psi_splitter *splitter, const unsigned char *rows,
				  size_t count, uint16_t *buckets)
{
	const struct psi_comparer comparer = splitter->order->comparer;
	const size_t size = splitter->order->row_size;
	size_t i = 0;

	for (; i + GROUP <= count; i += GROUP)
		if (comparer.plain)
			search_group(splitter, comparer, true, rows + i * size, buckets + i);
		else
			search_group(splitter, comparer, false, rows + i * size, buckets + i);
	for (; i < count; i++)
		buckets[i] = search_slot(splitter, splitter->slots[0], rows + i * size);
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
