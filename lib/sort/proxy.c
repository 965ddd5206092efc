/*
 * A proxy is a word that holds the next bytes of a row's key above the row's position, so sorting
 * proxies as plain words is stable for free. Each run of proxies that tie is then refined with the
 * bytes that follow, after skipping all that its keys share. A run that refinement barely shrinks
 * goes to the merge sort, which bounds both the time and the depth of recursion.
 */
#include "sort/proxy.h"

#include "sort/merge.h"
#include "sort/word.h"

/* Up to here, comparing rows is cheaper than another round of proxies. */
enum { INSERTION_MAX_ROWS = 3 };

/* How many rounds may keep more than three quarters of a run. */
enum { POOR_ROUNDS_MAX = 10 };

struct sorter {
	const struct psi_order *order;
	const struct psi_kernel *kernel;
	const unsigned char *rows;
	uint64_t *spare;
	uint64_t index_mask;
	size_t window_bytes; /* the whole key bytes in a proxy */
};

static inline const unsigned char *row_of(const struct sorter *sorter, uint64_t word)
{
	return sorter->rows + (word & sorter->index_mask) * sorter->order->row_size;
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
	const int twos = __builtin_ctzll(sorter->order->row_size);
	const uint64_t inverse = inverse_of(sorter->order->row_size >> twos);

	for (size_t i = 0; i < count; i++)
		words[i] = (uintptr_t)row_of(sorter, words[i]);
	psi_merge_addresses(comparer, words, count, sorter->spare);
	for (size_t i = 0; i < count; i++)
		words[i] = ((words[i] - (uintptr_t)sorter->rows) >> twos) * inverse;
}

static inline void insert_run(const struct sorter *sorter, uint64_t *words, size_t count)
{
	const struct psi_comparer *const comparer = &sorter->order->comparer;

	for (size_t i = 1; i < count; i++) {
		const uint64_t word = words[i];
		size_t at = i;

		for (;
		     at && psi_after(comparer, row_of(sorter, words[at - 1]), row_of(sorter, word));
		     at--)
			words[at] = words[at - 1];
		words[at] = word;
	}
}

/* The keys agree up to depth, and with their padding up to floor. Positions ascend. */
static void refine(const struct sorter *sorter, uint64_t *words, size_t count, size_t depth,
		   size_t floor, unsigned poor_rounds)
{
	const struct psi_order *const order = sorter->order;
	const struct psi_proxies run = { sorter->rows, words, count, sorter->index_mask };

	depth = order->reader ? order->reader->shared(order, &run, depth, floor) : PSI_ALL_EQUAL;
	if (depth == PSI_ALL_EQUAL) {
		if (order->caller.plain || order->caller.with_context)
			merge_run(sorter, order->by_reference ? &order->comparer : &order->caller,
				  words, count);
		return;
	}
	if (depth < floor || poor_rounds > POOR_ROUNDS_MAX) {
		merge_run(sorter, &order->comparer, words, count);
		return;
	}
	order->reader->load(order, &run, depth);
	psi_sort_words(&sorter->kernel->wide, words, count);

	/* An edge is where a run of ties begins or ends. Finding them by bits saves branches. */
	uint64_t tied = 0;

	for (size_t base = 0, start = 0; base < count; base += 64) {
		const uint64_t ties = sorter->kernel->find_ties(
			words + base, psi_min(64, count - 1 - base), sorter->index_mask);

		for (uint64_t edges = ties ^ (ties << 1 | tied); edges; edges &= edges - 1) {
			const size_t at = base + (size_t)__builtin_ctzll(edges);
			const size_t length = at + 1 - start;

			tied = !tied;
			if (tied)
				start = at;
			else if (length <= INSERTION_MAX_ROWS)
				insert_run(sorter, words + start, length);
			else
				refine(sorter, words + start, length, depth,
				       depth + sorter->window_bytes,
				       poor_rounds + (length > count - count / 4));
		}
	}
}

void psi_sort_positions(const struct psi_order *order, const void *rows, size_t row_count,
			uint64_t *words, size_t count, uint64_t *spare)
{
	if (count < 2)
		return;

	const unsigned index_bits = psi_bit_width(row_count - 1);
	const struct sorter sorter = { .order = order,
				       .kernel = psi_kernel(),
				       .rows = rows,
				       .spare = spare,
				       .index_mask = (UINT64_C(1) << index_bits) - 1,
				       .window_bytes = (64 - index_bits) / 8 };

	refine(&sorter, words, count, 0, 0, 0);
	for (size_t i = 0; i < count; i++)
		words[i] &= sorter.index_mask;
}
