/*
 * A proxy is a word that holds the next bytes of a row's key above the row's position, so sorting
 * proxies as plain words is stable for free. Each run of proxies that tie is then refined with the
 * bytes that follow, after skipping all that its keys share, and then with the next key. A run that
 * refinement barely shrinks goes to the merge sort, which bounds both the time and the depth of
 * recursion.
 */
#include "sort/proxy.h"

#include "sort/merge.h"
#include "sort/move.h"
#include "sort/word.h"

/* Up to here, comparing rows is cheaper than another round of proxies. */
enum { INSERTION_MAX_ROWS = 4 };

/* How many rounds may keep more than three quarters of a run. */
enum { POOR_ROUNDS_MAX = 10 };

struct sorter {
	const struct psi_kernel *kernel;
	const unsigned char *rows;
	size_t row_size;
	uint64_t *spare;
	uint64_t index_mask;
	size_t window_bytes; /* the whole key bytes in a proxy */
	struct psi_read_ahead ahead;
};

static inline const unsigned char *row_of(const struct sorter *sorter, uint64_t word)
{
	return sorter->rows + (word & sorter->index_mask) * sorter->row_size;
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
static void merge_run(const struct sorter *sorter, const struct psi_comparer *comparer,
		      uint64_t *words, size_t count)
{
	const int twos = __builtin_ctzll(sorter->row_size);
	const uint64_t inverse = inverse_of(sorter->row_size >> twos);

	for (size_t i = 0; i < count; i++)
		words[i] = (uintptr_t)row_of(sorter, words[i]);
	psi_merge_addresses(comparer, words, count, sorter->spare);
	for (size_t i = 0; i < count; i++)
		words[i] = ((words[i] - (uintptr_t)sorter->rows) >> twos) * inverse;
}

/* Moves a word back to its place among those before it, which are in order. */
static inline void sink(const struct sorter *sorter, const struct psi_comparer *comparer,
			uint64_t *words, size_t at)
{
	/* An order with keys never has a plain comparer. */
	for (; at && psi_after_by(*comparer, false, row_of(sorter, words[at - 1]),
				  row_of(sorter, words[at]));
	     at--) {
		const uint64_t word = words[at];

		words[at] = words[at - 1];
		words[at - 1] = word;
	}
}

static inline uint64_t find_ties(const struct sorter *sorter, const uint64_t *words, size_t at,
				 size_t count)
{
	return sorter->kernel->find_ties(words + at, psi_min(64, count - 1 - at),
					 sorter->index_mask);
}

/* The end of the run that starts at bit of the block at base, whose ties are given. */
static inline size_t run_end(const struct sorter *sorter, const uint64_t *words, size_t count,
			     size_t base, unsigned bit, uint64_t ties)
{
	uint64_t breaks = ~ties >> bit << bit;

	while (!breaks) {
		base += 64;
		breaks = ~find_ties(sorter, words, base, count);
	}
	return base + (size_t)__builtin_ctzll(breaks) + 1;
}

/* What the keys of a run are known to share. */
struct known {
	const struct psi_order *order; /* without the keys on which they all tie */
	size_t depth;
	size_t floor; /* counting their padding */
	unsigned poor_rounds;
};

static void sort_run(struct sorter *sorter, uint64_t *words, size_t count,
		     const struct known *known);

/* Ties are found 64 at a time, as bits, since a branch on each would often be mispredicted. */
static void refine_ties(struct sorter *sorter, uint64_t *words, size_t count, struct known known)
{
	for (size_t base = 0, next; base + 1 < count; base = next) {
		uint64_t ties = find_ties(sorter, words, base, count);

		for (next = base + 64; ties;) {
			const unsigned bit = (unsigned)__builtin_ctzll(ties);
			const size_t at = base + bit;

			if (at + INSERTION_MAX_ROWS >= count ||
			    (words[at] ^ words[at + INSERTION_MAX_ROWS]) > sorter->index_mask) {
				psi_read_ahead(&sorter->ahead, 1);
				sink(sorter, &known.order->comparer, words, at + 1);
				ties &= ties - 1;
				continue;
			}

			const size_t end = run_end(sorter, words, count, base, bit, ties);
			struct known run = known;

			run.poor_rounds += end - at > count - count / 4;
			sort_run(sorter, words + at, end - at, &run);
			ties &= end < next ? UINT64_MAX << (end - base) : 0;
			next = psi_max(next, end);
		}
	}
}

/* The positions ascend. */
static void sort_run(struct sorter *sorter, uint64_t *words, size_t count,
		     const struct known *known)
{
	const struct psi_proxies run = { sorter->rows, words, count, sorter->index_mask };
	const struct psi_order *order = known->order;
	size_t depth = known->depth, floor = known->floor;
	struct psi_order rest;

	while (order->reader &&
	       (depth = order->reader->shared(order, &run, depth, floor)) == PSI_ALL_EQUAL) {
		if (!psi_order_rest(order, &rest))
			return;
		order = &rest;
		depth = floor = 0;
	}
	if (!order->reader || depth < floor || known->poor_rounds > POOR_ROUNDS_MAX) {
		merge_run(sorter, &order->comparer, words, count);
		return;
	}
	order->reader->load(order, &run, depth);
	psi_sort_words_reading(&sorter->kernel->wide, words, count, &sorter->ahead);
	refine_ties(
		sorter, words, count,
		(struct known){ order, depth, depth + sorter->window_bytes, known->poor_rounds });
}

void psi_sort_positions(const struct psi_order *order, const void *rows, size_t row_count,
			uint64_t *words, size_t count, uint64_t *spare,
			const struct psi_read_ahead *ahead)
{
	if (count < 2)
		return;

	const unsigned index_bits = psi_bit_width(row_count - 1);
	struct sorter sorter = { .kernel = psi_kernel(),
				 .rows = rows,
				 .row_size = order->row_size,
				 .spare = spare,
				 .index_mask = (UINT64_C(1) << index_bits) - 1,
				 .window_bytes = (64 - index_bits) / 8 };

	if (ahead)
		sorter.ahead = *ahead;
	sort_run(&sorter, words, count, &(struct known){ .order = order });
	for (size_t i = 0; i < count; i++)
		words[i] &= sorter.index_mask;
}
