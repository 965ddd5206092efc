/* Finds each row's bucket. Several rows search at once, without branches, to hide the latency. */
#include "sort/move.h"
#include "split/splitter.h"

enum { GROUP = 8 };

#define FOR_GROUP(i) _Pragma("GCC unroll 8") for (size_t i = 0; (i) < GROUP; (i)++)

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

/* Finds the slots of a whole group of windows. */
PSI_INLINE void find_slots(const uint64_t *tree, unsigned levels, const uint64_t *windows,
			   size_t *slots)
{
	FOR_GROUP (i)
		slots[i] = 1;
	for (unsigned level = 0; level < levels; level++)
		FOR_GROUP (i)
			slots[i] = descend(slots[i], tree[slots[i]], windows[i]);
	FOR_GROUP (i)
		slots[i] -= (size_t)1 << levels;
}

/* sign says where a row is from a pivot that it is next to. */
static inline uint16_t bucket_beside(const struct psi_pivot *pivot, int sign)
{
	return (uint16_t)(pivot->bucket + (sign >= !pivot->frequent) +
			  (pivot->frequent & (sign > 0)));
}

static uint16_t search_by_comparing(const struct psi_splitter *splitter,
				    const struct psi_slot *slot, const unsigned char *row)
{
	const struct psi_comparer comparer = splitter->order->comparer;
	const struct psi_pivot *pivot = splitter->pivots + slot->first_pivot;

	for (size_t left = slot->pivot_count; left > 1; left -= left / 2)
		pivot += left / 2 & -(size_t)psi_after(&comparer, row, pivot[left / 2 - 1].row);
	return bucket_beside(pivot, psi_sign(&comparer, row, pivot->row));
}

/* A second window, from where the slot's pivots part, decides for most rows. */
static inline uint16_t search_slot(const struct psi_splitter *splitter, const struct psi_slot *slot,
				   const unsigned char *row)
{
	const struct psi_pivot *pivot = splitter->pivots + slot->first_pivot;
	uint64_t window;

	if (slot->depth == PSI_ALL_EQUAL)
		return search_by_comparing(splitter, slot, row);
	splitter->order->reader->windows(splitter->order, row, 1, pivot->row, slot->depth, &window);
	for (size_t left = slot->pivot_count; left > 1; left -= left / 2)
		pivot += left / 2 & -(size_t)(pivot[left / 2 - 1].window < window);
	if (window == pivot->window)
		return search_by_comparing(splitter, slot, row);
	return bucket_beside(pivot, 2 * (window > pivot->window) - 1);
}

/* Each step has a loop of its own, so that no row waits for the one before. */
static void settle_slots(const struct psi_splitter *splitter, const unsigned char *rows,
			 size_t count, const uint16_t *numbers, uint16_t *buckets, size_t *sizes)
{
	const struct psi_comparer comparer = splitter->order->comparer;
	const struct psi_slot *const slots = splitter->slots;
	const size_t size = splitter->order->row_size;
	uint16_t undecided[PSI_CLASSIFY_MAX_ROWS], *end = undecided;

	for (size_t i = 0; i < count; i++) {
		buckets[i] = slots[numbers[i]].bucket;
		*end = (uint16_t)i;
		end += slots[numbers[i]].pivot_count > 0;
	}
	for (const uint16_t *i = undecided; i < end; i++) {
		const struct psi_slot *const slot = &slots[numbers[*i]];
		const unsigned char *const row = rows + *i * size;
		const bool tied = slot->likely_tie &&
				  !comparer.with_context(row, slot->likely_tie, comparer.context);

		if (__builtin_expect(tied, 1))
			buckets[*i]++;
		else
			buckets[*i] = search_slot(splitter, slot, row);
	}
	for (size_t i = 0; i < count; i++)
		sizes[buckets[i]]++;
}

/* The search leaves the memory bus idle, so meanwhile it fetches the rows that come next. */
static void classify_by_keys(const struct psi_splitter *splitter, const unsigned char *rows,
			     size_t count, uint16_t *buckets, size_t *sizes)
{
	const struct psi_order *const order = splitter->order;
	const size_t size = order->row_size;
	size_t ahead = count * size + (order->hops ? 0 : order->offset);
	uint64_t windows[PSI_CLASSIFY_MAX_ROWS + GROUP];
	uint16_t numbers[PSI_CLASSIFY_MAX_ROWS + GROUP];

	order->reader->windows(order, rows, count, splitter->model, splitter->depth, windows);
	memset(windows + count, 0, GROUP * sizeof *windows);
	for (size_t at = 0, found[GROUP]; at < count; at += GROUP) {
		for (const size_t end = ahead + GROUP * size; ahead < end;
		     ahead += psi_max(size, 64))
			psi_prefetch_beyond(rows, ahead);
		find_slots(splitter->tree, splitter->levels, windows + at, found);
		FOR_GROUP (i)
			numbers[at + i] = (uint16_t)found[i];
	}
	/* Without pivots, each slot is the bucket of the same number. */
	for (size_t i = 0; !splitter->pivot_count && i < count; i++)
		sizes[buckets[i] = numbers[i]]++;
	if (splitter->pivot_count)
		settle_slots(splitter, rows, count, numbers, buckets, sizes);
}

/* Without keys, the tree holds the pivots, and finds the first that a row is not after. */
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
				  size_t count, uint16_t *buckets, size_t *sizes)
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
		buckets[i] = search_by_comparing(splitter, splitter->slots, rows + i * size);
	for (i = 0; i < count; i++)
		sizes[buckets[i]]++;
}

void psi_classify(const struct psi_splitter *splitter, const unsigned char *rows, size_t count,
		  uint16_t *buckets, size_t *sizes)
{
	(splitter->order->reader ? classify_by_keys : classify_by_comparing)(splitter, rows, count,
									     buckets, sizes);
}
