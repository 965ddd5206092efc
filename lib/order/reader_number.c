/* Reads a few numeric keys straight into registers. */
#include "order/key.h"
#include "order/readers.h"

PSI_INLINE int key_compare(struct psi_view view, const unsigned char *a, const unsigned char *b)
{
	for (size_t k = 0; k < view.order->key_count; k++) {
		const uint64_t x = psi_number_read(&view.order->numbers[k], a);
		const uint64_t y = psi_number_read(&view.order->numbers[k], b);

		if (x != y)
			return (x > y) - (x < y);
	}
	return 0;
}

PSI_INLINE size_t key_common(struct psi_view view, const unsigned char *a, const unsigned char *b,
			     size_t depth, size_t limit)
{
	(void)depth;
	for (size_t k = 0; k < view.order->key_count && view.order->numbers[k].start < limit; k++) {
		const struct psi_number *const number = &view.order->numbers[k];
		const uint64_t difference = psi_number_read(number, a) ^ psi_number_read(number, b);

		if (difference)
			return psi_min(limit,
				       number->start + (size_t)__builtin_clzll(difference) / 8);
	}
	return limit;
}

PSI_INLINE uint64_t key_window(struct psi_view view, const unsigned char *holder, size_t depth)
{
	uint64_t window = 0;

	for (size_t k = 0; k < view.order->key_count && view.order->numbers[k].start < depth + 8;
	     k++) {
		const struct psi_number *const number = &view.order->numbers[k];

		if (number->start >= depth)
			window |= psi_number_read(number, holder) >> 8 * (number->start - depth);
		else if (number->start + number->width > depth)
			window |= psi_number_read(number, holder) << 8 * (depth - number->start);
	}
	return window;
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	(void)depth;
	return holder + view.offset;
}

#define KEYS_LIE_OUTSIDE false
#include "order/reader_template.h"

const struct psi_reader psi_number_reader = { compare_rows, compare_plain_rows, find_shared,
					      load_proxies, write_windows };
