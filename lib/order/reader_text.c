/* Reads one slice, char array or run of bytes. */
#include "order/key.h"

PSI_INLINE struct psi_text text_of(const struct psi_order *order, const unsigned char *holder)
{
	struct psi_text text = psi_text_read(order->keys, holder);

	if (text.ends_at_nul)
		text.length = strnlen((const char *)text.bytes, text.length);
	return text;
}

PSI_INLINE int key_compare(const struct psi_order *order, const unsigned char *a,
			   const unsigned char *b)
{
	const struct psi_text x = text_of(order, order->flip ? b : a);
	const struct psi_text y = text_of(order, order->flip ? a : b);
	const int sign = memcmp(x.bytes, y.bytes, psi_min(x.length, y.length));

	return sign ? sign : (x.length > y.length) - (x.length < y.length);
}

PSI_INLINE size_t key_common(const struct psi_order *order, const unsigned char *a,
			     const unsigned char *b, size_t depth, size_t limit)
{
	const struct psi_text x = text_of(order, a), y = text_of(order, b);
	const size_t end = psi_min(limit, psi_min(x.length, y.length));
	const size_t at = psi_mismatch(x.bytes, y.bytes, depth, end);

	return at == psi_max(x.length, y.length) ? limit : at;
}

PSI_INLINE uint64_t key_window(const struct psi_order *order, const unsigned char *holder,
			       size_t depth)
{
	const struct psi_text text = text_of(order, holder);

	return psi_window(text.bytes, text.length, depth) ^ order->flip;
}

PSI_INLINE const void *key_address(const struct psi_order *order, const unsigned char *holder,
				   size_t depth)
{
	const struct psi_text text = psi_text_read(order->keys, holder);

	return text.bytes + psi_min(depth, text.length);
}

#define READER psi_text_reader
#define KEYS_LIE_OUTSIDE true
#include "order/reader_template.h"
