/* Finds each row's bucket. Several rows search at once, without branches, to hide the latency. */
#include "split/splitter.h"

/* So many searches keep the CPU busy, and their state still fits its registers. */
enum { GROUP = 8 };

#define FOR_GROUP(i) _Pragma("GCC unroll 8") for (size_t i = 0; (i) < GROUP; (i)++)

/* One step of a search. gcc would branch, in the hottest loop here. */
PSI_INLINE size_t step_if_under(size_t at, size_t step, uint64_t bound, uint64_t window)
{
#ifdef __x86_64__
	__asm__("cmp %3, %2; cmovb %1, %0"
		: "+r"(at)
		: "r"(at + step), "r"(bound), "rm"(window)
		: "cc");
	return at;
#else
	return at + (step & -(size_t)(bound < window));
#endif
}

PSI_INLINE size_t first_bucket(const struct psi_splitter *splitter, uint64_t window)
{
	const uint64_t above = window > splitter->low ? window : splitter->low;
	const uint64_t cell = (above - splitter->low) >> splitter->shift;

	return splitter->cells[cell < splitter->last_cell ? cell : splitter->last_cell];
}

static void classify_windows(struct psi_splitter splitter, const unsigned char *rows, size_t count,
			     const struct psi_reading *reading, uint16_t *buckets)
{
	uint64_t windows[PSI_BATCH_MAX_ROWS + GROUP];

	psi_read_windows(splitter.order, &(struct psi_batch){ .rows = rows, .count = count },
			 reading, windows);
	if (!splitter.steps) {
		for (size_t i = 0; i < count; i++)
			buckets[i] = (uint16_t)first_bucket(&splitter, windows[i]);
		return;
	}
	memset(windows + count, 0, GROUP * sizeof *windows);
	for (size_t at = 0, found[GROUP]; at < count; at += GROUP) {
		FOR_GROUP (i)
			found[i] = first_bucket(&splitter, windows[at + i]);
		for (size_t step = (size_t)1 << (splitter.steps - 1); step; step /= 2) {
			const uint64_t *const bounds = splitter.bounds + step - 1;

			FOR_GROUP (i)
				found[i] = step_if_under(found[i], step, bounds[found[i]],
							 windows[at + i]);
		}
		FOR_GROUP (i)
			windows[at + i] = found[i];
	}
	for (size_t i = 0; i < count; i++)
		buckets[i] = (uint16_t)windows[i];
}

/* The rows that lack the model's prefix are rare, and are found by halving. */
static void classify_past_prefix(const struct psi_splitter *splitter, const unsigned char *rows,
				 size_t count, uint16_t *buckets)
{
	const struct psi_order *const order = splitter->order;
	const struct psi_place at = splitter->reading.at;
	const size_t half = count / 2;

	if (psi_same_place(at, psi_parting_place(
				       order, &(struct psi_batch){ .rows = rows, .count = count },
				       splitter->copies.data, splitter->shared, at))) {
		classify_windows(*splitter, rows, count, &splitter->reading, buckets);
	} else if (half) {
		classify_past_prefix(splitter, rows, half, buckets);
		classify_past_prefix(splitter, rows + half * order->row_size, count - half,
				     buckets + half);
	} else {
		*buckets = psi_after(&order->comparer, rows, splitter->copies.data) ?
				   (uint16_t)(splitter->bucket_count - 1) :
				   0;
	}
}

/* Finds the first pivot that each row is not after. */
PSI_INLINE void search_pivots(const struct psi_splitter *splitter, bool plain,
			      const unsigned char *rows, size_t count, uint16_t *buckets)
{
	const struct psi_comparer comparer = splitter->order->comparer;
	const size_t size = splitter->order->row_size;
	const unsigned char *const pivots = splitter->copies.data;
	size_t found[GROUP] = { 0 };

	for (size_t left = splitter->pivot_count + 1; left > 1; left -= left / 2) {
		const unsigned char *const middle = pivots + (left / 2 - 1) * size;

		FOR_GROUP (i)
			if (i < count)
				found[i] += left / 2 &
					    -(size_t)psi_after_by(comparer, plain, rows + i * size,
								  middle + found[i] * size);
	}
	for (size_t i = 0; i < count; i++) {
		buckets[i] = splitter->cells[found[i]];
		if (splitter->uniform[buckets[i] + 1] &&
		    !psi_after_by(comparer, plain, pivots + found[i] * size, rows + i * size))
			buckets[i]++;
	}
}

static void classify_by_pivots(const struct psi_splitter *splitter, const unsigned char *rows,
			       size_t count, uint16_t *buckets)
{
	const size_t size = splitter->order->row_size;
	const bool plain = splitter->order->comparer.plain;
	size_t i = 0;

	for (; plain && i + GROUP <= count; i += GROUP)
		search_pivots(splitter, true, rows + i * size, GROUP, buckets + i);
	for (; i + GROUP <= count; i += GROUP)
		search_pivots(splitter, false, rows + i * size, GROUP, buckets + i);
	search_pivots(splitter, plain, rows + i * size, count - i, buckets + i);
}

void psi_classify(const struct psi_splitter *splitter, const unsigned char *rows, size_t count,
		  uint16_t *buckets)
{
	if (!splitter->bounds)
		classify_by_pivots(splitter, rows, count, buckets);
	else if (splitter->copies.data)
		classify_past_prefix(splitter, rows, count, buckets);
	else
		classify_windows(*splitter, rows, count, &splitter->reading, buckets);
}
