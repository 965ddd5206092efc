/*
 * Key bytes: a row's keys, written so that they sort as unsigned bytes, a prefix first.
 *
 * Numbers are big-endian and order-mapped; a NaN is all FF in both directions. A char pointer
 * starts with 00, and NULL is 01 alone. A key of variable length, unless it is last and ascending,
 * writes 00 as 00 FF and ends with 00 00. Descending inverts all but the char pointer's marker.
 */
#ifndef PSI_ORDER_KEY_BYTES_H
#define PSI_ORDER_KEY_BYTES_H

#include "order/key.h"

/* A place in one row's key bytes. */
struct psi_key_cursor {
	const unsigned char *holder;
	const struct psort_key *next; /* the keys not yet begun */
	const struct psort_key *end;
	uint64_t literal; /* bytes to write before any text, from the top */
	size_t literal_count;
	struct psi_text text; /* what is left of the current key */
	bool in_text;
	bool delimited;
	bool fold;
	unsigned char flip;
};

static inline struct psi_key_cursor psi_key_cursor(const struct psi_order *order,
						   const unsigned char *holder)
{
	return (struct psi_key_cursor){ .holder = holder,
					.next = order->keys,
					.end = order->keys + order->key_count };
}

/* Writes up to size further bytes, or skips them if out is NULL. Returns how many there were. */
size_t psi_key_bytes(struct psi_key_cursor *cursor, unsigned char *out, size_t size);

static inline size_t psi_key_length(const struct psi_order *order, const unsigned char *row)
{
	struct psi_key_cursor cursor = psi_key_cursor(order, psi_key_holder(order, row));

	return psi_key_bytes(&cursor, NULL, SIZE_MAX);
}

/* The most key bytes that any row can have, or SIZE_MAX if that depends on the rows. */
size_t psi_key_length_bound(const struct psi_order *order);

#endif
