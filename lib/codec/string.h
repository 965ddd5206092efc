/* What the string codec's writer and reader share. */
#ifndef PSI_CODEC_STRING_H
#define PSI_CODEC_STRING_H

#include "codec/codec.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PSI_DLE = 0x10, PSI_ESCAPE_FLIP = 0x40 };

static inline bool psi_needs_escape(unsigned char byte)
{
	return byte == '\n' || byte == '\r' || byte == PSORT_EOT || byte == PSI_DLE;
}

/* Bit i is set if byte i of 32 is DLE or lower, as every byte that needs an escape is. */
static inline uint32_t psi_low_bytes(const unsigned char *bytes)
{
	uint32_t mask = 0;

#ifdef __SSE2__
	for (unsigned at = 0; at < 32; at += 16) {
		const __m128i v = _mm_loadu_si128((const void *)(bytes + at));
		const __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(v, _mm_set1_epi8(PSI_DLE)), v);

		mask |= (uint32_t)_mm_movemask_epi8(low) << at;
	}
#else
	const uint64_t ones = UINT64_MAX / 0xff;

	for (unsigned at = 0; at < 32; at += 8) {
		const uint64_t v = psi_little64(psi_load64(bytes + at));
		const uint64_t low =
			~(((v & 0x7f * ones) + (0x7f - PSI_DLE) * ones) | v) >> 7 & ones;

		mask |= (uint32_t)(low * UINT64_C(0x0102040810204080) >> 56) << at;
	}
#endif
	return mask;
}

/* The first byte from at on that needs an escape, or end. */
static inline const unsigned char *psi_find_special(const unsigned char *at,
						    const unsigned char *end)
{
	for (; end - at >= 32; at += 32)
		for (uint32_t low = psi_low_bytes(at); low; low &= low - 1)
			if (psi_needs_escape(at[__builtin_ctz(low)]))
				return at + __builtin_ctz(low);
	while (at < end && !psi_needs_escape(*at))
		at++;
	return at;
}

int psi_string_decode(struct psort_decoder *decoder, struct psort_slice *input,
		      struct psort_item *items, size_t capacity, size_t *count);
int psi_string_finish(struct psort_decoder *decoder, struct psort_item *item, size_t *count);

#endif
