/* The value of one key in one struct. */
#ifndef PSI_ORDER_KEY_H
#define PSI_ORDER_KEY_H

#include "order/order.h"

#include <psort/record.h>

#define PSI_TOP_BIT (UINT64_C(1) << 63)

static inline bool psi_key_is_number(const struct psort_key *key)
{
	return key->type <= PSORT_FLOAT;
}

static inline struct psi_number psi_number_of(const struct psort_key *key, size_t start)
{
	struct psi_number number = { .offset = key->offset, .width = key->length, .start = start };

	number.ones = UINT64_MAX << (64 - 8 * key->length);
	number.flip = (key->type == PSORT_UINT ? 0 : PSI_TOP_BIT) ^
		      (key->flags & PSORT_DESCENDING ? number.ones : 0);
	number.is_float = key->type == PSORT_FLOAT;
	if (number.is_float)
		number.infinity = key->length == 4 ? UINT64_C(0xff) << 55 : UINT64_C(0x7ff) << 52;
	return number;
}

/* The key's bytes, at the top of the result: unsigned order on it is the key's order. */
static inline uint64_t psi_number_read(const struct psi_number *number, const unsigned char *holder)
{
	const unsigned char *const member = holder + number->offset;
	uint64_t value;

	if (number->width == 8) {
		value = psi_load64(member);
	} else if (number->width == 4) {
		value = (uint64_t)psi_load32(member) << 32;
	} else if (number->width == 2) {
		uint16_t half;

		memcpy(&half, member, sizeof half);
		value = (uint64_t)half << 48;
	} else {
		value = (uint64_t)*member << 56;
	}
	if (number->is_float) {
		if ((value & ~PSI_TOP_BIT) > number->infinity)
			return number->ones;
		value ^= -(value >> 63) >> 1 & number->ones;
	}
	return value ^ number->flip;
}

/* A text key. With ends_at_nul, length is only a limit, so that finding it costs nothing. */
struct psi_text {
	const unsigned char *bytes; /* NULL only for a NULL char pointer */
	size_t length;
	bool ends_at_nul;
};

static inline struct psi_text psi_text_read(const struct psort_key *key,
					    const unsigned char *holder)
{
	const unsigned char *const member = holder + key->offset;
	struct psort_slice slice;

	switch (key->type) {
	case PSORT_SLICE:
		memcpy(&slice, member, sizeof slice);
		return (struct psi_text){ slice.data ? slice.data : member, slice.length, false };
	case PSORT_RECORD:
		return (struct psi_text){ member + offsetof(struct psort_record, key), *member,
					  false };
	case PSORT_CHAR_POINTER:
		return (struct psi_text){ psi_load_pointer(member), PTRDIFF_MAX, true };
	default:
		return (struct psi_text){ member, key->length, key->type == PSORT_CHAR_ARRAY };
	}
}

static inline unsigned char psi_fold(unsigned char byte)
{
	return byte >= 'A' && byte <= 'Z' ? (unsigned char)(byte + ('a' - 'A')) : byte;
}

/* The first position from at on where two runs of bytes differ, or end. */
static inline size_t psi_mismatch(const unsigned char *a, const unsigned char *b, size_t at,
				  size_t end)
{
	for (; at + 8 <= end; at += 8) {
		const uint64_t difference = le64toh(psi_load64(a + at) ^ psi_load64(b + at));

		if (difference)
			return at + (size_t)__builtin_ctzll(difference) / 8;
	}
	while (at < end && a[at] == b[at])
		at++;
	return psi_min(at, end);
}

/* The 8 bytes from depth on, big-endian and padded with zeros. Reads nothing past length. */
static inline uint64_t psi_window(const unsigned char *bytes, size_t length, size_t depth)
{
	uint64_t window = 0;

	if (length >= 8) {
		const size_t from = psi_min(depth, length - 8);

		window = be64toh(psi_load64(bytes + from)) << (8 * (depth - from) & 63);
		return window & -(uint64_t)(depth < length);
	}
	if (length >= 4)
		window = (uint64_t)be32toh(psi_load32(bytes)) << 32 |
			 (uint64_t)be32toh(psi_load32(bytes + length - 4)) << (64 - 8 * length);
	else
		for (size_t i = 0; i < length; i++)
			window |= (uint64_t)bytes[i] << (56 - 8 * i);
	return depth < length ? window << 8 * depth : 0;
}

#endif
