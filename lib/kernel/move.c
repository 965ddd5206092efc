/* Moves rows. */
#include "kernel/move.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Rows that outgrow the L2 cache are prefetched, far enough ahead to hide a miss. */
enum { CACHED_BYTES = 256 << 10, PREFETCH_ROWS = 24 };

PSI_INLINE void gather(unsigned char *to, const unsigned char *from, const uint64_t *positions,
		       size_t count, size_t stride, size_t size)
{
	size_t i = 0;

	for (; count * stride > CACHED_BYTES && i + PREFETCH_ROWS < count; i++) {
		psi_prefetch_row(from + positions[i + PREFETCH_ROWS] * stride, size);
		psi_copy_row(to + i * size, from + positions[i] * stride, size);
	}
	for (; i < count; i++) {
		psi_prefetch_beyond(to + i * size, 2048);
		psi_copy_row(to + i * size, from + positions[i] * stride, size);
	}
}

PSI_INLINE void gather_whole(void *to, const void *from, const uint64_t *positions, size_t count,
			     size_t size)
{
	gather(to, from, positions, count, size, size);
}

void psi_gather_starts(void *to, const void *from, const uint64_t *positions, size_t count,
		       size_t stride, size_t size)
{
	if (stride == size)
		PSI_FOR_ROW_SIZE(size, gather_whole, to, from, positions, count);
	else
		PSI_FOR_ROW_SIZE(size, gather, to, from, positions, count, stride);
}

PSI_INLINE void swap_mirrored(unsigned char *front, unsigned char *back, size_t count, size_t size)
{
	for (size_t i = 0; i < count; i++)
		psi_swap_bytes(front + i * size, back - (i + 1) * size, size);
}

void psi_swap_mirrored(void *front, void *back, size_t count, size_t size)
{
	PSI_FOR_ROW_SIZE(size, swap_mirrored, front, back, count);
}

/* A plain store first reads its cache line from memory, only to overwrite it. */
void psi_copy_past_cache(void *to, const void *from, size_t bytes)
{
#ifdef __SSE2__
#pragma GCC unroll 4
	for (size_t i = 0; i < bytes / sizeof(__m128i); i++)
		_mm_stream_si128((__m128i *)to + i, _mm_load_si128((const __m128i *)from + i));
#else
	memcpy(to, from, bytes);
#endif
}

void psi_end_copies_past_cache(void)
{
#ifdef __SSE2__
	_mm_sfence();
#endif
}
