/* Reads any keys, through their key bytes. */
#include "order/key_bytes.h"
#include "order/readers.h"

PSI_INLINE int key_compare(struct psi_view view, const unsigned char *a, const unsigned char *b)
{
	return psi_compare_keys(view.order->keys, view.order->key_count, a, b);
}

static size_t key_common(struct psi_view view, const unsigned char *a, const unsigned char *b,
			 size_t depth, size_t limit)
{
	struct psi_key_cursor x = psi_key_cursor(view.order, a), y = psi_key_cursor(view.order, b);
	unsigned char x_bytes[256], y_bytes[sizeof x_bytes];

	(void)depth;
	for (size_t at = 0; at < limit; at += sizeof x_bytes) {
		const size_t wanted = psi_min(sizeof x_bytes, limit - at);
		const size_t x_count = psi_key_bytes(&x, x_bytes, wanted);
		const size_t y_count = psi_key_bytes(&y, y_bytes, wanted);
		const size_t same = psi_mismatch(x_bytes, y_bytes, 0, psi_min(x_count, y_count));

		if (same < psi_max(x_count, y_count))
			return at + same;
		if (same < wanted)
			break;
	}
	return limit;
}

PSI_INLINE uint64_t key_window(struct psi_view view, const unsigned char *holder, size_t depth)
{
	struct psi_key_cursor cursor = psi_key_cursor(view.order, holder);
	unsigned char window[8] = { 0 };

	psi_key_bytes(&cursor, NULL, depth);
	psi_key_bytes(&cursor, window, sizeof window);
	return be64toh(psi_load64(window));
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	(void)depth;
	if (psi_key_is_number(view.order->keys))
		return holder + view.offset;
	return psi_text_read(view.order->keys, holder).bytes;
}

#define KEYS_LIE_OUTSIDE true
#include "order/reader_template.h"

const struct psi_reader psi_general_reader = { compare_rows, compare_plain_rows, find_shared,
					       load_proxies, write_windows };
