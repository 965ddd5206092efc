/*
 * What reader_template.h needs for one key of known length. Before including this, define
 * struct psi_text text_of(view, holder).
 */
#include "order/key.h"
#include "order/readers.h"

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
