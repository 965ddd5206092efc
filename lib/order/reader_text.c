/* Reads one slice, char array or run of bytes. */
#include "order/key.h"
#include "order/readers.h"

PSI_INLINE struct psi_text text_of(struct psi_view view, const unsigned char *holder)
{
	struct psi_text text = psi_text_read(view.order->keys, holder);

	if (text.ends_at_nul)
		text.length = strnlen((const char *)text.bytes, text.length);
	return text;
}

PSI_INLINE int key_compare(struct psi_view view, const unsigned char *a, const unsigned char *b)
{
	const struct psi_text x = text_of(view, view.flip ? b : a);
	const struct psi_text y = text_of(view, view.flip ? a : b);
	const int sign = memcmp(x.bytes, y.bytes, psi_min(x.length, y.length));

	return sign ? sign : (x.length > y.length) - (x.length < y.length);
}

PSI_INLINE size_t key_common(struct psi_view view, const unsigned char *a, const unsigned char *b,
			     size_t depth, size_t limit)
{
	const struct psi_text x = text_of(view, a), y = text_of(view, b);
	const size_t end = psi_min(limit, psi_min(x.length, y.length));
	const size_t at = psi_mismatch(x.bytes, y.bytes, depth, end);

	return at == psi_max(x.length, y.length) ? limit : at;
}

PSI_INLINE uint64_t key_window(struct psi_view view, const unsigned char *holder, size_t depth)
{
	const struct psi_text text = text_of(view, holder);

	return psi_window(text.bytes, text.length, depth) ^ view.flip;
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	const struct psi_text text = psi_text_read(view.order->keys, holder);

	return text.bytes + psi_min(depth, text.length);
}

#define KEYS_LIE_OUTSIDE true
#include "order/reader_template.h"

const struct psi_reader psi_text_reader = { compare_rows, compare_plain_rows, find_shared,
					    load_proxies, write_windows };
