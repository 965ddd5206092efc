/* Looks at many bytes at once, since a loop over them is mispredicted at the end of every field. */
#ifndef COMMAND_MASKS_H
#define COMMAND_MASKS_H

#include "cli/bytes.h"

#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MASK_BYTES = 64 };

/* Up to four bytes that are looked for. */
struct byte_set {
	unsigned char bytes[4];
	unsigned count; /* a constant where it is used */
};

static inline struct byte_set one_byte(int byte)
{
	return (struct byte_set){ { (unsigned char)byte }, 1 };
}

typedef unsigned char sixteen __attribute__((vector_size(16)));
typedef uint64_t word_pair __attribute__((vector_size(16)));

/* Bit i says whether byte i is all ones. Each must be that or zero. */
ALWAYS_INLINE unsigned bits_of(sixteen found)
{
#ifdef __SSE2__
	return (uint16_t)_mm_movemask_epi8((__m128i)found);
#else
	/* Each byte keeps a bit of its own, and the product adds them up in its top byte. */
	const word_pair bits = (word_pair)(found & (sixteen){ 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4,
							      8, 16, 32, 64, 128 });

	return (unsigned)(bits[0] * UINT64_C(0x0101010101010101) >> 56 |
			  bits[1] * UINT64_C(0x0101010101010101) >> 56 << 8);
#endif
}

/* Bit i says whether byte i of the sixteen in the two halves is in the set. */
ALWAYS_INLINE uint64_t mask_of_halves(const unsigned char *low, const unsigned char *high,
				      struct byte_set set)
{
	uint64_t halves[2];
	sixteen text, found = { 0 };

	memcpy(&halves[0], low, 8);
	memcpy(&halves[1], high, 8);
	text = (sixteen)(word_pair){ halves[0], halves[1] };
	if (__builtin_constant_p(high - low == 8) && high - low == 8)
		memcpy(&text, low, 16);
	for (unsigned i = 0; i < set.count; i++)
		found |= (sixteen)(text == set.bytes[i]);
	return bits_of(found);
}

/* Bit i says whether byte i of the text is in the set, up to MASK_BYTES. It reads only the text. */
ALWAYS_INLINE uint64_t mask_of(struct span text, struct byte_set set)
{
	const size_t length = span_length(text);
	uint64_t mask = 0;

	if (length >= 16) {
		/* Loads that would pass the end are moved back, and overlap. */
#pragma GCC unroll 4
		for (size_t i = 0; i < MASK_BYTES; i += 16) {
			const size_t from = least(i, length - 16);
			const unsigned char *const at = text.at + from;

			mask |= mask_of_halves(at, at + 8, set) << from;
		}
	} else if (length >= 8) {
		mask = mask_of_halves(text.at, text.end - 8, set);
		mask = (mask & 0xff) | mask >> 8 << (length - 8);
	} else {
		for (size_t i = 0; i < length; i++)
			for (unsigned k = 0; k < set.count; k++)
				mask |= (uint64_t)(text.at[i] == set.bytes[k]) << i;
	}
	return mask;
}

static inline size_t lowest_bit(uint64_t mask)
{
	return (size_t)__builtin_ctzll(mask);
}

#endif
