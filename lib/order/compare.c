/* Compares any keys, one by one, in time that grows only with the bytes that they share. */
#include "order/key.h"

static int compare_folded(struct psi_text a, struct psi_text b)
{
	const size_t shorter = psi_min(a.length, b.length);

	for (size_t i = 0; i < shorter; i++) {
		const int difference = psi_fold(a.bytes[i]) - psi_fold(b.bytes[i]);

		if (difference || (a.ends_at_nul && !a.bytes[i]))
			return difference;
	}
	return 0;
}

static int compare_text(const struct psort_key *key, struct psi_text a, struct psi_text b)
{
	int sign;

	if (!a.bytes || !b.bytes)
		return !a.bytes - !b.bytes;
	if (key->flags & PSORT_FOLD_CASE)
		sign = compare_folded(a, b);
	else if (a.ends_at_nul)
		sign = strncmp((const char *)a.bytes, (const char *)b.bytes, a.length);
	else
		sign = memcmp(a.bytes, b.bytes, psi_min(a.length, b.length));
	sign = sign ? (sign > 0) - (sign < 0) : (a.length > b.length) - (a.length < b.length);
	return key->flags & PSORT_DESCENDING ? -sign : sign;
}

int psi_compare_keys(const struct psort_key *keys, size_t key_count, const unsigned char *a,
		     const unsigned char *b)
{
	int sign = 0;

	for (size_t i = 0; i < key_count && !sign; i++) {
		const struct psort_key *const key = &keys[i];

		if (psi_key_is_number(key)) {
			const struct psi_number number = psi_number_of(key, 0);
			const uint64_t x = psi_number_read(&number, a);
			const uint64_t y = psi_number_read(&number, b);

			sign = (x > y) - (x < y);
		} else {
			sign = compare_text(key, psi_text_read(key, a), psi_text_read(key, b));
		}
	}
	return sign;
}

int psort_compare(const void *a, const void *b, const struct psort_order *order)
{
	const bool pointers = order->flags & PSORT_ROWS_ARE_POINTERS;
	const int sign =
		psi_compare_keys(order->keys, order->key_count, pointers ? psi_load_pointer(a) : a,
				 pointers ? psi_load_pointer(b) : b);

	return sign || !order->compare ? sign : order->compare(a, b, order->context);
}
