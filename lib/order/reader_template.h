/*
 * The loops of a struct psi_reader, around one shape of key. Before including this, define
 * KEYS_LIE_OUTSIDE as whether the keys lie behind pointers, and these functions of the structs that
 * hold the keys:
 *
 *   int key_compare(view, a, b)
 *   uint64_t key_window(view, holder, depth)
 *   size_t key_common(view, a, b, depth, limit)
 *	limit if the keys are equal or agree up to it, else how many bytes they share. They are
 *	known to agree before depth.
 *   const void *key_address(view, holder, depth)
 *	the memory that key_window will read, for prefetching.
 */
#include "order/readers.h"

/* Rows ahead to prefetch: enough to cover a miss to memory. */
enum { PREFETCH_ROWS = 12 };

/* A key may straddle two cache lines, and what follows the window is read soon after. */
PSI_INLINE void prefetch_key(struct psi_view view, const unsigned char *holder, size_t depth)
{
	const uintptr_t address = (uintptr_t)key_address(view, holder, depth);

	__builtin_prefetch((const void *)address);
	__builtin_prefetch((const void *)(address + 56));
}

PSI_INLINE void prefetch_ahead(struct psi_view view, struct psi_proxies proxies, size_t i,
			       size_t depth)
{
	if ((KEYS_LIE_OUTSIDE || view.hops) && i + PREFETCH_ROWS < proxies.count)
		prefetch_key(view, psi_view_proxy(view, proxies, i + PREFETCH_ROWS), depth);
}

PSI_INLINE int compare_in(struct psi_view view, const void *a, const void *b)
{
	return key_compare(view, psi_view_row(view, a, 0), psi_view_row(view, b, 0));
}

#include "order/reader_compare.h"

PSI_INLINE size_t shared_in(struct psi_view view, struct psi_proxies proxies, size_t depth,
			    size_t floor)
{
	const unsigned char *const first = psi_view_proxy(view, proxies, 0);
	size_t limit = PSI_ALL_EQUAL;

	for (size_t i = 1; i < proxies.count && limit > floor; i++) {
		prefetch_ahead(view, proxies, i, depth);
		limit = key_common(view, first, psi_view_proxy(view, proxies, i), depth, limit);
	}
	return limit;
}

PSI_INLINE size_t find_shared(const struct psi_order *order, const struct psi_proxies *proxies,
			      size_t depth, size_t floor)
{
	return PSI_WITH_VIEW(order, shared_in, *proxies, depth, floor);
}

PSI_INLINE void load_in(struct psi_view view, struct psi_proxies proxies, size_t depth)
{
	for (size_t i = 0; i < proxies.count; i++) {
		const uint64_t window = key_window(view, psi_view_proxy(view, proxies, i), depth);

		prefetch_ahead(view, proxies, i, depth);
		proxies.words[i] =
			(window & ~proxies.index_mask) | (proxies.words[i] & proxies.index_mask);
	}
}

static void load_proxies(const struct psi_order *restrict order, const struct psi_proxies *proxies,
			 size_t depth)
{
	PSI_WITH_VIEW(order, load_in, *proxies, depth);
}

PSI_INLINE void windows_in(struct psi_view view, const unsigned char *rows, size_t count,
			   const unsigned char *model, size_t depth, uint64_t *restrict windows)
{
	model = psi_view_row(view, model, 0);
	for (size_t i = 0; i < count; i++) {
		const unsigned char *const holder = psi_view_row(view, rows, i);

		if ((KEYS_LIE_OUTSIDE || view.hops) && i + PREFETCH_ROWS < count)
			prefetch_key(view, psi_view_row(view, rows, i + PREFETCH_ROWS), 0);
		if (depth && __builtin_expect(key_common(view, model, holder, 0, depth) < depth, 0))
			windows[i] = key_compare(view, holder, model) < 0 ? 0 : UINT64_MAX;
		else
			windows[i] = key_window(view, holder, depth);
	}
}

static void write_windows(const struct psi_order *restrict order, const unsigned char *rows,
			  size_t count, const unsigned char *model, size_t depth,
			  uint64_t *restrict windows)
{
	if (depth)
		PSI_WITH_VIEW(order, windows_in, rows, count, model, depth, windows);
	else
		PSI_WITH_VIEW(order, windows_in, rows, count, model, 0, windows);
}
