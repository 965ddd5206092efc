/* Compares texts a word at a time, in time that grows only with the bytes that they share. */
#include "order/compare.h"

#include "order/made.h"

/* The first position from at on where two runs of bytes differ, or end. */
static size_t mismatch(const unsigned char *a, const unsigned char *b, size_t at, size_t end,
		       bool fold)
{
	for (; at + 16 <= end && !psi_differing_bytes(a + at, b + at); at += 16)
		continue;
	for (; at < end && end >= 8; at += 8) {
		at = psi_min(at, end - 8);

		const uint64_t x = psi_load64(a + at), y = psi_load64(b + at);
		const uint64_t difference = psi_little64(fold ? psi_fold(x) ^ psi_fold(y) : x ^ y);

		if (difference)
			return at + (size_t)__builtin_ctzll(difference) / 8;
	}
	while (at < end && (fold ? psi_fold(a[at]) == psi_fold(b[at]) : a[at] == b[at]))
		at++;
	return psi_min(at, end);
}

size_t psi_text_parting(struct psi_text a, struct psi_text b, size_t from, size_t limit, bool fold)
{
	/* The end of a string is sought only a little further than it has been found to agree. */
	for (size_t step = 256; from < limit; step *= 2) {
		const size_t wanted = psi_min(step, limit - from);
		const size_t x = psi_text_left(a, from, wanted), y = psi_text_left(b, from, wanted);
		const size_t at = mismatch(a.bytes, b.bytes, from, from + psi_min(x, y), fold);

		if (at < from + psi_max(x, y))
			return at;
		if (x < wanted)
			break;
		from = at;
	}
	return PSI_ALL_EQUAL;
}

/* One more than the byte, or 0 at the end. */
static int rank_at(struct psi_text text, size_t at, bool fold)
{
	if (at == text.length || (text.ends_at_nul && !text.bytes[at]))
		return 0;
	return 1 + (fold ? (int)psi_fold(text.bytes[at]) : text.bytes[at]);
}

int psi_compare_parted(struct psi_text a, struct psi_text b, size_t at, bool fold)
{
	return rank_at(a, at, fold) - rank_at(b, at, fold);
}

int psi_compare_folded(struct psi_text a, struct psi_text b)
{
	const size_t at = psi_text_parting(a, b, 0, SIZE_MAX, true);

	return at == PSI_ALL_EQUAL ? 0 : psi_compare_parted(a, b, at, true);
}

/* Apart, so that psort_compare saves no registers on its short ways. */
__attribute__((noinline)) static int compare_rows(const void *a, const void *b,
						  const struct psort_order *order)
{
	const bool pointers = order->flags & PSORT_ROWS_ARE_POINTERS;
	const uintptr_t x = (uintptr_t)(pointers ? psi_load_pointer(a) : a);
	const uintptr_t y = (uintptr_t)(pointers ? psi_load_pointer(b) : b);

	for (size_t k = 0; k < order->key_count; k++) {
		const struct psi_field field = psi_field_of_key(&order->keys[k], false);
		const int sign =
			field.type == PSORT_COMPUTED ?
				psi_compare_made(&field, (uintptr_t)a, (uintptr_t)b, NULL) :
			psi_is_made(field.type, field.flags) ?
				psi_compare_made(&field, x, y, NULL) :
				psi_compare_field(&field, x, y);

		if (sign)
			return sign;
	}
	if (!order->compare)
		return 0;
	return psi_sign(&(struct psi_comparer){ NULL, order->compare, order->context, false }, a,
			b);
}

typedef int compare_fn(const void *a, const void *b, const struct psort_order *order);

/* The order is one key in the row, of this type and length. */
#define DEFINE_COMPARE(name, type, length)                                                    \
	static int name(const void *a, const void *b, const struct psort_order *order)        \
	{                                                                                     \
		const struct psort_key key = { type, order->keys->flags, order->keys->offset, \
					       length };                                      \
		const struct psi_field field = psi_field_of_key(&key, false);                 \
                                                                                              \
		return psi_compare_field(&field, (uintptr_t)a, (uintptr_t)b);                 \
	}

DEFINE_COMPARE(compare_u8, PSORT_UINT, 1)
DEFINE_COMPARE(compare_u16, PSORT_UINT, 2)
DEFINE_COMPARE(compare_u32, PSORT_UINT, 4)
DEFINE_COMPARE(compare_u64, PSORT_UINT, 8)
DEFINE_COMPARE(compare_i8, PSORT_INT, 1)
DEFINE_COMPARE(compare_i16, PSORT_INT, 2)
DEFINE_COMPARE(compare_i32, PSORT_INT, 4)
DEFINE_COMPARE(compare_i64, PSORT_INT, 8)
DEFINE_COMPARE(compare_f32, PSORT_FLOAT, 4)
DEFINE_COMPARE(compare_f64, PSORT_FLOAT, 8)
DEFINE_COMPARE(compare_bytes, PSORT_BYTES, order->keys->length)
DEFINE_COMPARE(compare_arrays, PSORT_CHAR_ARRAY, order->keys->length)
DEFINE_COMPARE(compare_strings, PSORT_CHAR_POINTER, 0)
DEFINE_COMPARE(compare_slices, PSORT_SLICE, 0)
DEFINE_COMPARE(compare_records, PSORT_RECORD, 0)

/*
 * A binary search calls this at every step, so one key of a usual type has a function of its own.
 */
int psort_compare(const void *a, const void *b, const struct psort_order *order)
{
	/* By the type, and a number by its length too. */
	static compare_fn *const ways[PSI_COUNT(psi_types)][16 + 1] = {
		[PSORT_UINT] = { [1] = compare_u8,
				 [2] = compare_u16,
				 [4] = compare_u32,
				 [8] = compare_u64 },
		[PSORT_INT] = { [1] = compare_i8,
				[2] = compare_i16,
				[4] = compare_i32,
				[8] = compare_i64 },
		[PSORT_FLOAT] = { [4] = compare_f32, [8] = compare_f64 },
		[PSORT_BYTES] = { compare_bytes },
		[PSORT_CHAR_ARRAY] = { compare_arrays },
		[PSORT_CHAR_POINTER] = { compare_strings },
		[PSORT_SLICE] = { compare_slices },
		[PSORT_RECORD] = { compare_records },
	};
	const struct psort_key *const key = order->keys;

	if (order->key_count != 1 || order->compare || order->flags & PSORT_ROWS_ARE_POINTERS ||
	    psi_is_made(key->type, key->flags))
		return compare_rows(a, b, order);

	compare_fn *const way =
		ways[key->type][psi_type_is(key->type, PSI_NUMBER) ? key->length : 0];

	return (way ? way : compare_rows)(a, b, order);
}
