/*
 * Most keys are a short word or a short number. A loop over their bytes is mispredicted at the end
 * of each, so these functions make the same bytes as encode.h from one vector of sixteen.
 *
 * They read the text and perhaps what follows it, up to a limit. They write up to SHORT_ROOM_BYTES,
 * and return the end of the key's bytes, or NULL for a text that needs the general way.
 */
#ifndef COMMAND_SHORT_H
#define COMMAND_SHORT_H

#include "cli/masks.h"
#include "keys/numbers.h"

enum { SHORT_BYTES = 16, SHORT_ROOM_BYTES = SHORT_BYTES + 1 };

/* The shifts here take a word's low byte to be its first. */
enum { HAS_SHORT_WAY = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

/* The sixteen bytes from a place on, with zeros for those past the limit. */
ALWAYS_INLINE sixteen load_short(const unsigned char *at, const unsigned char *limit)
{
	const size_t length = (size_t)(limit - at);
	uint64_t low = 0, high = 0;
	uint32_t first, last;
	sixteen whole;

	if (length >= 16) {
		memcpy(&whole, at, 16);
		return whole;
	}
	if (length >= 8) {
		memcpy(&low, at, 8);
		memcpy(&high, limit - 8, 8);
		high = high >> 8 >> 8 * (15 - length);
	} else if (length >= 4) {
		memcpy(&first, at, 4);
		memcpy(&last, limit - 4, 4);
		low = first | (uint64_t)last << 8 * (length - 4);
	} else if (length) {
		low = at[0] | (uint64_t)at[length / 2] << length / 2 * 8 |
		      (uint64_t)limit[-1] << 8 * (length - 1);
	}
	return (sixteen)(word_pair){ low, high };
}

/* All ones in the first count bytes, and zeros in the others. */
ALWAYS_INLINE sixteen first_bytes(size_t count)
{
	static const uint64_t steps[4] = { UINT64_MAX, UINT64_MAX };
	sixteen mask;

	memcpy(&mask, (const unsigned char *)steps + SHORT_BYTES - count, sizeof mask);
	return mask;
}

ALWAYS_INLINE unsigned char *put_short_text(unsigned char *to, struct span text,
					    const unsigned char *limit, bool reverse)
{
	const size_t length = span_length(text);

	if (!HAS_SHORT_WAY || length > SHORT_BYTES)
		return NULL;

	sixteen bytes = load_short(text.at, limit);

	if (bits_of((sixteen)(bytes <= TEXT_ESCAPE)) & ((1U << length) - 1))
		return NULL;
	bytes = reverse ? -bytes : bytes;
	memcpy(to, &bytes, sizeof bytes);
	to[length] = reverse ? 256 - TEXT_END : TEXT_END;
	return to + length + 1;
}

/* What put_short_number has read: a minus or none, digits, and perhaps a point and more digits. */
struct short_number {
	const unsigned char *digits;
	size_t whole;  /* how many precede the point */
	size_t length; /* with the point and the fraction */
};

/* Takes the values of the digits, the first of which is not zero. The point lies at place. */
ALWAYS_INLINE unsigned char *put_short_digits(unsigned char *to, sixteen values, size_t place,
					      size_t count, unsigned char flip)
{
	typedef uint16_t pairs __attribute__((vector_size(16)));
	typedef unsigned char eight __attribute__((vector_size(8)));
	const word_pair words = (word_pair)values;
	const sixteen next = (sixteen)(words >> 8 | (word_pair){ words[1], 0 } << 56);

	values =
		((values & first_bytes(place)) | (next & ~first_bytes(place))) & first_bytes(count);

	const size_t bytes = (33 - (size_t)__builtin_clz(bits_of((sixteen)(values != 0)))) / 2;
	const pairs both = (pairs)values;
	eight packed =
		__builtin_convertvector((both & 0xff) * 10 + (both >> 8) + DIGITS_END + 1, eight);

	packed = (packed ^ flip) - flip;
	memcpy(to, &packed, sizeof packed);
	to[bytes] = (unsigned char)((DIGITS_END ^ flip) - flip);
	return to + bytes + 1;
}

/* Reads the number that the text starts with. A text that starts with none is zero. */
ALWAYS_INLINE unsigned char *put_short_number(unsigned char *to, struct span text,
					      const unsigned char *limit, int point, bool reverse,
					      struct short_number *read)
{
	const bool negative = text.at < text.end && *text.at == '-';
	const unsigned char *const at = text.at + negative;
	const size_t seen = least((size_t)(text.end - at), SHORT_BYTES);
	sixteen values = load_short(at, limit) - '0';
	const unsigned others = bits_of((sixteen)(values > 9)) | 1U << seen;
	const size_t whole = lowest_bit(others);
	const bool has_point = whole < seen && at[whole] == point;
	const size_t length = has_point ? lowest_bit(others & (others - 1)) : whole;
	/* x ^ flip, less flip, is x or its opposite. */
	const unsigned char flip = negative != reverse ? 0xff : 0;
	const size_t zeros =
		lowest_bit((~bits_of((sixteen)(values == 0)) & ~others) | 1U << length);
	size_t place = whole, count = length - has_point;
	size_t size = ONES + whole;

	*read = (struct short_number){ at, whole, length };
	if (!HAS_SHORT_WAY || length == SHORT_BYTES)
		return NULL;
	if (zeros == length) {
		*to = ZERO;
		return to + 1;
	}
	if (zeros) {
		const bool is_fraction = zeros > whole;

		values = load_short(at + zeros, limit) - '0';
		size = size + is_fraction - zeros;
		count = count + is_fraction - zeros;
		place = is_fraction ? count : whole - zeros;
	}
	*to = (unsigned char)((size ^ flip) - flip);
	return put_short_digits(to + 1, values, place, count, flip);
}

#endif
