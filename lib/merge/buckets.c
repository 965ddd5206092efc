/*
 * A stable sample sort on one thread. With k distinct values it makes about log2(k) + 1 comparisons
 * a row, where a merge sort makes log2(n). It also moves each row less often.
 *
 * Up to 31 pivots are taken from a sorted sample. A binary search among them finds each row's
 * bucket, which is noted in a byte. Only then do the rows move, in their order, to their buckets in
 * the spare memory, and back. So the pivots stay in the array while they are compared.
 *
 *     spare:  | bucket 0 | bucket 1 | ...       | each row's bucket |
 *
 * If two pivots tie, repeats are common. Then one more comparison tells the rows that tie with a
 * pivot from those under it, and they get a bucket of their own, which needs no sorting:
 *
 *     bucket:   0      1      2      3          last but one   last
 *     rows:     < p0   = p0   < p1   = p1  ...  < pn           >= pn
 *
 * A range is merge-sorted instead if it is short, or if its rows are cheap to move and its sample
 * shows few repeats. So is whatever is left after too many rounds, which keeps every
 * input to O(n log n) and the stack small.
 */
#include "kernel/move.h"
#include "merge/array.h"
#include "merge/sort.h"

/* More steps in a search would save few moves, and each one doubles the counts on the stack. */
enum { MAX_STEPS = 5, MAX_PIVOTS = 1 << MAX_STEPS, MAX_BUCKETS = 2 * MAX_PIVOTS };

/* A round aims for buckets of at least this many rows. Shorter ones would not repay the sample. */
enum { BUCKET_MIN_ROWS = PSI_BUCKETS_MIN_ROWS / 16 };

/*
 * If each value occurs r times, the sample has about r / 2 ties. From 8 times on, the comparisons
 * that buckets save outweigh their higher cost for each.
 */
enum { MIN_TIES = 4 };

/* Without repeats, buckets win only for rows that are larger, and too many for the L2 cache. */
enum { CHEAP_ROW_BYTES = 16, CACHED_ROWS = 1 << 13 };

/*
 * So many rows take each step together, so that no comparison waits for the one before. They stay
 * in the cache from one step to the next.
 */
enum { BATCH_ROWS = 512 };

/* How far ahead the row behind an address is fetched, so that it arrives in time. */
enum { PREFETCH_ROWS = 16 };

struct pivots {
	/* Node 1 is the root, and node n has the children 2n and 2n + 1. The leaves find ties. */
	const void *tree[2 * MAX_PIVOTS];
	unsigned steps;
	bool have_ties;
};

/* Constant in each copy of the search. */
struct kind {
	bool indirect;
	bool plain;
	bool finds_ties;
};

static inline const void *pointer_in(uint64_t word)
{
	return (const void *)(uintptr_t)word;
}

PSI_INLINE const void *row_at(struct kind kind, const unsigned char *rows, size_t i, size_t size)
{
	return kind.indirect ? pointer_in(psi_load64(rows + i * size)) : rows + i * size;
}

/* A pivot is searched for like any row, but the comparator never gets the same row twice. */
PSI_INLINE bool after(struct psi_comparer comparer, struct kind kind, const void *a, const void *b)
{
	return __builtin_expect(a != b, 1) &&
	       (kind.plain ? comparer.plain(a, b) : comparer.with_context(a, b, comparer.context)) >
		       0;
}

/* Takes a row one level down the tree: from node n to 2n, or to 2n + 1 if it belongs higher. */
PSI_INLINE void descend(struct psi_comparer comparer, struct kind kind, const void *const *tree,
			const unsigned char *word, unsigned char *node)
{
	const void *const row = row_at(kind, word, 0, 0), *const pivot = tree[*node];
	const bool higher = kind.finds_ties ? !after(comparer, kind, pivot, row) :
					      after(comparer, kind, row, pivot);

	*node = (unsigned char)(2 * *node + higher);
}

PSI_INLINE void step_as(const struct psi_array_sort *sort, struct kind kind,
			const void *const *tree, const unsigned char *rows, size_t count,
			unsigned char *nodes)
{
	const struct psi_comparer comparer =
		kind.indirect ? *sort->pointee_comparer : sort->comparer;
	const size_t size = kind.indirect ? sizeof(uint64_t) : sort->size;
	const unsigned char *const end = nodes + count;

	/* Beside a call this short, the loop's own branch counts, so it is unrolled. */
	for (; end - nodes >= 4; nodes += 4) {
#pragma GCC unroll 4
		for (size_t i = 0; i < 4; i++, rows += size) {
			if (kind.indirect && end - nodes >= PREFETCH_ROWS + 4)
				__builtin_prefetch(row_at(kind, rows, PREFETCH_ROWS, size));
			descend(comparer, kind, tree, rows, nodes + i);
		}
	}
	for (; nodes < end; nodes++, rows += size)
		descend(comparer, kind, tree, rows, nodes);
}

/* It is not inlined, so that its loops have all the registers that survive a call. */
static __attribute__((noinline)) void step(const struct psi_array_sort *sort,
					   const void *const *tree, bool finds_ties,
					   const unsigned char *rows, size_t count,
					   unsigned char *nodes)
{
#define STEP(indirect, plain)                                                                      \
	(finds_ties ?                                                                              \
		 step_as(sort, (struct kind){ indirect, plain, true }, tree, rows, count, nodes) : \
		 step_as(sort, (struct kind){ indirect, plain, false }, tree, rows, count, nodes))
	if (sort->pointee_comparer)
		STEP(true, sort->pointee_comparer->plain);
	else if (sort->comparer.plain)
		STEP(false, true);
	else
		STEP(false, false);
#undef STEP
}

/* Writes the bucket of each row, and adds up the rows of each bucket. */
static void classify(const struct psi_array_sort *sort, const struct pivots *pivots,
		     const unsigned char *rows, size_t count, unsigned char *buckets,
		     size_t *totals)
{
	const unsigned steps = pivots->steps + pivots->have_ties;

	for (size_t at = 0; at < count; at += BATCH_ROWS) {
		const size_t batch = psi_min(BATCH_ROWS, count - at);

		memset(buckets + at, 1, batch);
		for (unsigned i = 0; i < steps; i++)
			step(sort, pivots->tree, i == pivots->steps, rows + at * sort->size, batch,
			     buckets + at);
		for (size_t i = at; i < at + batch; i++) {
			buckets[i] = (unsigned char)(buckets[i] - (1 << steps));
			totals[buckets[i]]++;
			psi_prefetch_beyond(rows, (i + BATCH_ROWS) * sort->size);
		}
	}
}

/* Takes count different pivots that rise. The last is repeated to fill the tree. */
static void plant_tree(struct pivots *pivots, const uint64_t *sorted, size_t count)
{
	const size_t leaves = (size_t)1 << pivots->steps;

	PSI_ASSERT(count && count <= leaves && leaves <= MAX_PIVOTS);
	for (size_t i = 0; i < leaves; i++)
		pivots->tree[leaves + i] = pointer_in(sorted[psi_min(i, count - 1)]);
	/* A node's pivot is that of the last leaf under its lower child. */
	for (size_t node = 1; node < leaves; node++) {
		size_t last = 2 * node;

		while (last < leaves)
			last = 2 * last + 1;
		pivots->tree[node] = pivots->tree[last];
	}
}

/* Whether a merge sort would spend more on cache misses or on moves than on comparisons. */
static bool moves_are_dear(const struct psi_array_sort *sort, size_t count)
{
	return (sort->pointee_comparer || sort->size > CHEAP_ROW_BYTES) && count >= CACHED_ROWS;
}

/* Returns false, with no pivots, if a merge sort would be faster. */
static bool choose_pivots(const struct psi_array_sort *sort, const unsigned char *rows,
			  size_t count, struct pivots *pivots)
{
	const size_t ways =
		psi_min(MAX_PIVOTS, (size_t)1 << psi_bit_width(count / BUCKET_MIN_ROWS / 2));
	/*
	 * About the square root of count, which balances its cost against that of uneven buckets.
	 */
	const size_t samples = ((size_t)1 << psi_bit_width(count) / 2) - 1;
	const size_t spacing = (samples + 1) / ways;
	uint64_t *const sample = (void *)sort->spare;
	const struct kind kind = { .indirect = sort->pointee_comparer };
	const struct psi_comparer *const comparer =
		kind.indirect ? sort->pointee_comparer : &sort->comparer;
	size_t ties = 0, found = 0;

	PSI_ASSERT(ways >= 4 && spacing && 2 * samples * sizeof *sample <= sort->spare_bytes);
	for (size_t i = 0; i < samples; i++)
		sample[i] = (uintptr_t)row_at(kind, rows, psi_sample_position(count, samples, i, 0),
					      sort->size);
	psi_merge_addresses(comparer, sample, samples, sample + samples);
	for (size_t i = 1; i < samples && ties < MIN_TIES; i++)
		ties += !psi_after(comparer, pointer_in(sample[i]), pointer_in(sample[i - 1]));
	if (ties < MIN_TIES && !moves_are_dear(sort, count))
		return false;
	for (size_t i = spacing - 1; i < samples; i += spacing)
		if (!found ||
		    psi_after(comparer, pointer_in(sample[i]), pointer_in(sample[found - 1])))
			sample[found++] = sample[i];
	pivots->have_ties = found < ways - 1;
	pivots->steps = psi_bit_width((found - 1) | 1);
	plant_tree(pivots, sample, found);
	return true;
}

PSI_INLINE void scatter(unsigned char *to, const unsigned char *rows, size_t count,
			const unsigned char *buckets, size_t *next, size_t size)
{
	for (size_t i = 0; i < count; i++) {
		unsigned char *const place = to + next[buckets[i]]++ * size;

		/* The hardware cannot prefetch for so many buckets. */
		psi_prefetch_beyond(place, 128);
		psi_copy_row(place, rows + i * size, size);
	}
}

struct round {
	size_t ends[MAX_BUCKETS];
	size_t bucket_count;
	bool has_ties; /* the odd buckets, but for the last, are sorted */
};

/*
 * Returns false, and moves no row, if a merge sort would be faster. It is not inlined, so that the
 * pivots are off the stack during the recursion.
 */
static __attribute__((noinline)) bool distribute(const struct psi_array_sort *sort,
						 unsigned char *rows, size_t count,
						 struct round *round)
{
	unsigned char *const buckets = sort->spare + count * sort->size;
	struct pivots pivots;

	PSI_ASSERT(count * (sort->size + 1) <= sort->spare_bytes);
	if (!choose_pivots(sort, rows, count, &pivots))
		return false;
	*round = (struct round){ .bucket_count = (size_t)1 << (pivots.steps + pivots.have_ties),
				 .has_ties = pivots.have_ties };
	classify(sort, &pivots, rows, count, buckets, round->ends);
	/* Each total becomes its bucket's start, which the scatter advances to its end. */
	for (size_t i = 0, start = 0; i < round->bucket_count; i++) {
		const size_t total = round->ends[i];

		round->ends[i] = start;
		start += total;
	}
	PSI_FOR_ROW_SIZE(sort->size, scatter, sort->spare, rows, count, buckets, round->ends);
	PSI_ASSERT(round->ends[round->bucket_count - 1] == count);
	memcpy(rows, sort->spare, count * sort->size);
	return true;
}

static void merge_sort(const struct psi_array_sort *sort, unsigned char *rows, size_t count)
{
	if (sort->pointee_comparer)
		psi_merge_addresses(sort->pointee_comparer, (void *)rows, count,
				    (void *)sort->spare);
	else
		psi_merge_within(&sort->comparer, rows, count, sort->size, sort->spare);
}

static void sort_range(const struct psi_array_sort *sort, unsigned char *rows, size_t count,
		       unsigned rounds_left)
{
	struct round round;

	if (count < PSI_BUCKETS_MIN_ROWS || !rounds_left ||
	    !distribute(sort, rows, count, &round)) {
		merge_sort(sort, rows, count);
		return;
	}
	for (size_t i = 0, start = 0; i < round.bucket_count; start = round.ends[i++]) {
		unsigned char *const bucket = rows + start * sort->size;
		const size_t length = round.ends[i] - start;

		if (round.has_ties && i % 2 && i + 1 < round.bucket_count)
			continue;
		/* A bucket may hold one value. If it does not, the scan ends within a few rows. */
		if (!psi_rows_rise(sort, bucket, length))
			sort_range(sort, bucket, length, rounds_left - 1);
	}
}

void psi_sort_by_buckets(const struct psi_array_sort *sort, unsigned char *rows, size_t count)
{
	PSI_ASSERT(sort->size <= PSI_WITHIN_MAX_BYTES &&
		   psi_merge_spare_bytes(count, sort->size) <= sort->spare_bytes);
	/* That is about one round more than random rows need. */
	sort_range(sort, rows, count, psi_bit_width(count) / MAX_STEPS);
}
