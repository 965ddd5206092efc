/* A field is one key as it is read: where each item's value lies, and what that value is. */
#ifndef PSI_ORDER_FIELD_H
#define PSI_ORDER_FIELD_H

#include "kernel/bytes.h"
#include "order/order.h"
#include "order/type.h"

#include <psort/record.h>

#define PSI_TOP_BIT (UINT64_C(1) << 63)

struct psi_chunked;

struct psi_field {
	enum psort_type type;
	unsigned flags;
	size_t length;
	uintptr_t base; /* an item's value lies at base + item * stride */
	size_t stride;
	uintptr_t text;	      /* what offsets count from */
	const uint8_t *valid; /* if set, the item is null unless bit first_bit + item is set */
	size_t first_bit;
	/* If set, values must be fetched first (chunked.h), and base is an offset in each. */
	const struct psi_chunked *chunked;
	bool marked;	/* its key bytes start with one that says whether it is null */
	bool delimited; /* text whose zeros are escaped and whose end is written */
};

/* Whether a key sorts by bytes that have to be made first. */
static inline bool psi_is_made(enum psort_type type, unsigned flags)
{
	return type == PSORT_COMPUTED || flags & (PSORT_NATURAL | PSORT_COLLATE);
}

/* A computed key keeps this in its offset. */
static inline const struct psort_computed *psi_how_of(const struct psi_field *field)
{
	return (const struct psort_computed *)field->base;
}

PSI_INLINE struct psi_field psi_field_of_key(const struct psort_key *key, bool last)
{
	return (struct psi_field){ .type = key->type,
				   .flags = key->flags,
				   .length = key->length,
				   .base = key->offset,
				   .stride = 1,
				   .marked = psi_type_is(key->type, PSI_NULLABLE),
				   .delimited = !psi_type_is(key->type, PSI_FIXED) &&
						(!last || key->flags & PSORT_DESCENDING) };
}

PSI_INLINE struct psi_field psi_field_of(const struct psi_order *order, size_t key)
{
	if (order->columns)
		return order->columns[key];
	return psi_field_of_key(&order->keys[key], key + 1 == order->key_count);
}

PSI_INLINE const unsigned char *psi_value_at(const struct psi_field *field, uintptr_t item)
{
	return (const unsigned char *)(field->base + item * field->stride);
}

PSI_INLINE bool psi_is_null(const struct psi_field *field, uintptr_t item)
{
	const size_t bit = field->first_bit + item;

	if (field->valid && !(field->valid[bit / 8] >> bit % 8 & 1))
		return true;
	return field->type == PSORT_CHAR_POINTER && !psi_load_pointer(psi_value_at(field, item));
}

/* The first byte of a marked field. */
PSI_INLINE unsigned char psi_marker(const struct psi_field *field, bool null)
{
	return null != !!(field->flags & PSORT_NULLS_FIRST);
}

/* A number of over 8 bytes is read as limbs of 8. A shorter number is its own only limb. */
PSI_INLINE size_t psi_limb_count(const struct psi_field *field)
{
	return (field->length + 7) / 8;
}

/* Limb 0 is the most significant, and only that has a sign. */
PSI_INLINE struct psi_field psi_limb_of(struct psi_field field, size_t limb)
{
	if (field.length > 8) {
		field.base += PSI_LITTLE_ENDIAN ? field.length - 8 - 8 * limb : 8 * limb;
		field.type = limb ? PSORT_UINT : field.type;
		field.length = 8;
	}
	return field;
}

/* How to read a limb. The masks apply to its value moved to the top of 64 bits. */
struct psi_number {
	size_t width;
	bool is_float;
	uint64_t ones;
	uint64_t flip;
	uint64_t infinity;
	uint64_t nan;	  /* the key bytes of every NaN */
	uint64_t as_zero; /* the value that is read as +0 */
};

PSI_INLINE struct psi_number psi_number_of(const struct psi_field *field)
{
	PSI_ASSERT(field->length >= 1 && field->length <= 8);

	const uint64_t ones = UINT64_MAX << (64 - 8 * field->length);
	const bool nan_first =
		field->flags &
		(field->flags & PSORT_NAN_GREATEST ? PSORT_DESCENDING : PSORT_NULLS_FIRST);

	return (struct psi_number){ .width = field->length,
				    .is_float = psi_type_is(field->type, PSI_FLOAT),
				    .ones = ones,
				    .flip = (field->type == PSORT_UINT ? 0 : PSI_TOP_BIT) ^
					    (field->flags & PSORT_DESCENDING ? ones : 0),
				    .infinity = field->length == 8 ? UINT64_C(0x7ff) << 52 :
						field->length == 4 ? UINT64_C(0xff) << 55 :
								     UINT64_C(0x1f) << 58,
				    .nan = nan_first ? 0 : ones,
				    .as_zero = field->flags & PSORT_ZEROS_TIE ? PSI_TOP_BIT : 0 };
}

/* The number's key bytes, at the top of the result: unsigned order on it is the key's order. */
PSI_INLINE uint64_t psi_number_read(struct psi_number number, const unsigned char *at)
{
	uint64_t value;

	if (number.width == 8) {
		value = psi_load64(at);
	} else if (number.width == 4) {
		value = (uint64_t)psi_load32(at) << 32;
	} else if (number.width == 2) {
		uint16_t half;

		memcpy(&half, at, sizeof half);
		value = (uint64_t)half << 48;
	} else {
		value = (uint64_t)*at << 56;
	}
	if (number.is_float) {
		if (__builtin_expect((value & ~PSI_TOP_BIT) > number.infinity, 0))
			return number.nan;
		value = value == number.as_zero ? 0 : value;
		value ^= -(value >> 63) >> 1 & number.ones;
	}
	return value ^ number.flip;
}

PSI_INLINE struct psi_number psi_number_as(struct psi_number number, size_t width, bool is_float)
{
	number.width = width;
	number.is_float = is_float;
	return number;
}

/* Yields function(number, ...), compiled for that number's width and kind. */
#define PSI_FOR_NUMBER(n, function, ...)                                                       \
	((n).width == 8 ? ((n).is_float ? function(psi_number_as(n, 8, true), __VA_ARGS__) :   \
					  function(psi_number_as(n, 8, false), __VA_ARGS__)) : \
	 (n).width == 4 ? ((n).is_float ? function(psi_number_as(n, 4, true), __VA_ARGS__) :   \
					  function(psi_number_as(n, 4, false), __VA_ARGS__)) : \
	 (n).width == 2 ? ((n).is_float ? function(psi_number_as(n, 2, true), __VA_ARGS__) :   \
					  function(psi_number_as(n, 2, false), __VA_ARGS__)) : \
			  function(psi_number_as(n, 1, false), __VA_ARGS__))

/* A text that is not null. With ends_at_nul, length is only a limit, which costs nothing. */
struct psi_text {
	const unsigned char *bytes;
	size_t length;
	bool ends_at_nul;
};

PSI_INLINE int64_t psi_offset_read(const unsigned char *at, size_t length)
{
	return length == 4 ? (int32_t)psi_load32(at) : (int64_t)psi_load64(at);
}

/* A null gives garbage, which is still safe to prefetch. */
PSI_INLINE struct psi_text psi_text_read(const struct psi_field *field, uintptr_t item)
{
	const unsigned char *const at = psi_value_at(field, item);
	struct psort_slice slice;
	size_t start;

	switch (field->type) {
	case PSORT_OFFSET_TEXT:
		start = (size_t)psi_offset_read(at, field->length);
		return (struct psi_text){
			(const unsigned char *)(field->text + start),
			(size_t)psi_offset_read(at + field->length, field->length) - start, false
		};
	case PSORT_SLICE:
		memcpy(&slice, at, sizeof slice);
		return (struct psi_text){ slice.data ? slice.data : at, slice.length, false };
	case PSORT_RECORD:
		return (struct psi_text){ at + offsetof(struct psort_record, key), *at, false };
	case PSORT_CHAR_POINTER:
		return (struct psi_text){ psi_load_pointer(at), PTRDIFF_MAX, true };
	default:
		return (struct psi_text){ at, field->length, field->type == PSORT_CHAR_ARRAY };
	}
}

/* How many bytes the text has from a position that it reaches, or most if that is fewer. */
PSI_INLINE size_t psi_text_left(struct psi_text text, size_t from, size_t most)
{
	most = psi_min(most, text.length - from);
	return text.ends_at_nul ? strnlen((const char *)text.bytes + from, most) : most;
}

/* Turns A-Z to a-z in each byte. Adding carries a byte from A on into its top bit. */
PSI_INLINE uint64_t psi_fold(uint64_t bytes)
{
	const uint64_t low = bytes & 0x7f * PSI_EACH_BYTE;
	const uint64_t from_a = low + (0x80 - 'A') * PSI_EACH_BYTE;
	const uint64_t past_z = low + (0x7f - 'Z') * PSI_EACH_BYTE;

	return bytes | (from_a & ~past_z & ~bytes & 0x80 * PSI_EACH_BYTE) >> 2;
}

#endif
