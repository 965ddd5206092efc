/* Reads one text key with its case folded. See reader_string.c on keys that end at NUL. */
#include "order/key.h"
#include "order/readers.h"

PSI_INLINE int key_compare(struct psi_view view, const unsigned char *a, const unsigned char *b)
{
	return psi_compare_keys(view.order->keys, 1, a, b);
}

PSI_INLINE size_t key_common(struct psi_view view, const unsigned char *a, const unsigned char *b,
			     size_t depth, size_t limit)
{
	const struct psi_text x = psi_text_read(view.order->keys, a);
	const struct psi_text y = psi_text_read(view.order->keys, b);
	const size_t end = psi_min(limit, psi_min(x.length, y.length));

	if (!x.bytes || !y.bytes)
		return x.bytes == y.bytes ? limit : 0;
	for (size_t at = depth; at < end; at++) {
		if (x.bytes[at] != y.bytes[at] && psi_fold(x.bytes[at]) != psi_fold(y.bytes[at]))
			return at;
		if (x.ends_at_nul && !x.bytes[at])
			return limit;
	}
	return x.length == y.length ? limit : end;
}

PSI_INLINE uint64_t key_window(struct psi_view view, const unsigned char *holder, size_t depth)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	struct psi_text text = psi_text_read(view.order->keys, holder);

	if (!text.bytes)
		return UINT64_MAX;
	if (text.ends_at_nul)
		text.length = depth + strnlen((const char *)text.bytes + depth,
					      psi_min(8, text.length - depth));

	/* Adding carries a byte from A on into its top bit, and again from past Z. */
	const uint64_t window = psi_window(text.bytes, text.length, depth),
		       low = window & 0x7f * ones;
	const uint64_t upper = (low + (0x80 - 'A') * ones) & ~(low + (0x7f - 'Z') * ones) & ~window;

	return (window | (upper & 0x80 * ones) >> 2) ^ view.flip;
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	return (const void *)((uintptr_t)psi_text_read(view.order->keys, holder).bytes + depth);
}

#define KEYS_LIE_OUTSIDE true
#include "order/reader_template.h"

const struct psi_reader psi_folded_reader = { compare_rows, compare_plain_rows, count_rising,
					      find_shared,  load_proxies,	write_windows };
