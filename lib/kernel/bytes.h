/* Finding where short runs of bytes differ. */
#ifndef PSI_KERNEL_BYTES_H
#define PSI_KERNEL_BYTES_H

#include "os/base.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define PSI_EACH_BYTE (UINT64_MAX / 0xff)

/* Bit i is set if byte i of 16 differs. */
PSI_INLINE uint32_t psi_differing_bytes(const unsigned char *a, const unsigned char *b)
{
#ifdef __SSE2__
	const __m128i same =
		_mm_cmpeq_epi8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b));

	return (uint32_t)_mm_movemask_epi8(same) ^ 0xffff;
#else
	uint32_t mask = 0;

	for (unsigned at = 0; at < 16; at += 8) {
		const uint64_t x = psi_little64(psi_load64(a + at) ^ psi_load64(b + at));
		const uint64_t low = 0x7f * PSI_EACH_BYTE;
		const uint64_t set = (((x & low) + low) | x) >> 7 & PSI_EACH_BYTE;

		mask |= (uint32_t)(set * UINT64_C(0x0102040810204080) >> 56) << at;
	}
	return mask;
#endif
}

/* The first of width bytes that differs, or else the last. width is 8, 16, 24 and so on to 64. */
PSI_INLINE size_t psi_deciding_byte(const unsigned char *a, const unsigned char *b, size_t width)
{
	uint64_t differing = UINT64_C(1) << (width - 1);

	if (width == 8)
		return (size_t)__builtin_ctzll(psi_little64(psi_load64(a) ^ psi_load64(b)) |
					       UINT64_C(1) << 63) /
		       8;
	for (size_t step = 0; step < width; step += 16) {
		const size_t at = psi_min(step, width - 16);

		differing |= (uint64_t)psi_differing_bytes(a + at, b + at) << at;
	}
	return (size_t)__builtin_ctzll(differing);
}

/* Not zero if a byte of the word is. Its lowest set bit lies in the lowest such byte. */
PSI_INLINE uint64_t psi_zero_bytes(uint64_t word)
{
	return (word - PSI_EACH_BYTE) & ~word & 0x80 * PSI_EACH_BYTE;
}

#endif
