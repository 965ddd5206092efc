/*
 * The loops of a struct psi_reader, around one shape's view of a key. Before including this, define
 * READER as the reader's name, KEYS_LIE_OUTSIDE if they may lie behind pointers, and these
 * functions of the structs that hold the keys:
 *
 *   int key_compare(order, a, b)
 *   uint64_t key_window(order, holder, depth)
 *   size_t key_common(order, a, b, depth, limit)
 *	limit if the keys are equal or agree up to it, else how many bytes they share. They are
 *	known to agree before depth.
 *   const void *key_address(order, holder, depth)
 *	the memory that key_window will read, for prefetching.
 */
#include "order/readers.h"

/* Rows ahead to prefetch: enough to cover a miss to memory. */
enum { PREFETCH_ROWS = 12 };

PSI_INLINE const unsigned char *holder_at(const struct psi_order *order,
					  const struct psi_proxies *proxies, size_t i)
{
	const size_t index = (size_t)(proxies->words[i] & proxies->index_mask);

	return psi_key_holder(order, proxies->rows + index * order->row_size);
}

PSI_INLINE void prefetch_ahead(const struct psi_order *order, const struct psi_proxies *proxies,
			       size_t i, size_t depth)
{
	if ((KEYS_LIE_OUTSIDE || order->hops) && i + PREFETCH_ROWS < proxies->count)
		__builtin_prefetch(
			key_address(order, holder_at(order, proxies, i + PREFETCH_ROWS), depth));
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct psi_order *const order = context;

	return key_compare(order, psi_key_holder(order, a), psi_key_holder(order, b));
}

static size_t find_shared(const struct psi_order *order, const struct psi_proxies *proxies,
			  size_t depth, size_t floor)
{
	const unsigned char *const first = holder_at(order, proxies, 0);
	size_t limit = PSI_ALL_EQUAL;

	for (size_t i = 1; i < proxies->count && limit > floor; i++) {
		prefetch_ahead(order, proxies, i, depth);
		limit = key_common(order, first, holder_at(order, proxies, i), depth, limit);
	}
	return limit;
}

static void load_proxies(const struct psi_order *restrict order, const struct psi_proxies *run,
			 size_t depth)
{
	const struct psi_proxies proxies = *run;

	for (size_t i = 0; i < proxies.count; i++) {
		const uint64_t window = key_window(order, holder_at(order, &proxies, i), depth);

		prefetch_ahead(order, &proxies, i, depth);
		proxies.words[i] =
			(window & ~proxies.index_mask) | (proxies.words[i] & proxies.index_mask);
	}
}

static void write_windows(const struct psi_order *restrict order, const unsigned char *rows,
			  size_t count, const unsigned char *model, size_t depth,
			  uint64_t *restrict windows)
{
	const size_t size = order->row_size;

	model = psi_key_holder(order, model);
	for (size_t i = 0; i < count; i++) {
		const unsigned char *const holder = psi_key_holder(order, rows + i * size);

		if ((KEYS_LIE_OUTSIDE || order->hops) && i + PREFETCH_ROWS < count)
			__builtin_prefetch(key_address(
				order, psi_key_holder(order, rows + (i + PREFETCH_ROWS) * size),
				0));
		if (depth && key_common(order, model, holder, 0, depth) < depth)
			windows[i] = key_compare(order, holder, model) < 0 ? 0 : UINT64_MAX;
		else
			windows[i] = key_window(order, holder, depth);
	}
}

const struct psi_reader READER = { compare_rows, find_shared, load_proxies, write_windows };
