/* Picks the sorter for a chunk. */
#include "sort/chunk.h"

#include "kernel/move.h"
#include "merge/runs.h"
#include "merge/sort.h"
#include "sort/by_number.h"
#include "sort/numbers.h"
#include "sort/strays.h"

/* With more runs than this, sorting their rows by keys is faster than merging them. */
enum { PAIRED_MAX_RUNS = 4 };

size_t psi_chunk_words(const struct psi_order *order)
{
	return 1 + psi_proxy_words(order);
}

static void order_by_proxies(const struct psi_chunk *chunk, uint64_t *work)
{
	psi_sort_positions(chunk->order, chunk->rows, chunk->shared, work, chunk->count, false,
			   work + chunk->count);
}

void psi_order_chunk(const struct psi_chunk *chunk, uint64_t *work)
{
	if (!psi_order_strays(*chunk, work))
		order_by_proxies(chunk, work);
}

static void sort_disordered(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to)
{
	const struct psi_order *const order = chunk->order;
	const size_t size = order->row_size, count = chunk->count;

	if (psi_is_bare_number(order) &&
	    (size == 8 || (size == 4 && psi_kernel()->words32.beats_radix)) &&
	    psi_try_numbers(order->keys, memcpy(work, chunk->rows, count * size), count,
			    work + count)) {
		memcpy(to, work, count * size);
	} else if (!order->key_count && psi_is_word_sized(size)) {
		memcpy(to, chunk->rows, count * size);
		psi_merge_words(&order->comparer, to, count, size,
				memcpy(work, chunk->rows, count * size));
	} else if (!psi_sort_by_number(chunk, work, to)) {
		order_by_proxies(chunk, work);
		psi_gather(to, chunk->rows, work, count, size);
	}
}

void psi_sort_chunk(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to)
{
	if (psi_order_strays(*chunk, work))
		psi_gather(to, chunk->rows, work, chunk->count, chunk->order->row_size);
	else
		sort_disordered(chunk, work, to);
}

void psi_merge_chunk(const struct psi_order *order, const struct psort_run *runs, size_t run_count,
		     unsigned char *copy, uint64_t *work, unsigned char *to)
{
	struct psi_chunk chunk = { order, copy, 0, psi_start_place(order) };

	if (run_count <= PAIRED_MAX_RUNS || !order->key_count) {
		psi_merge_in_pairs(order, runs, run_count, to, copy);
		return;
	}
	for (size_t i = 0; i < run_count; chunk.count += runs[i++].count)
		memcpy(copy + chunk.count * order->row_size, runs[i].rows,
		       runs[i].count * order->row_size);
	sort_disordered(&chunk, work, to);
}
