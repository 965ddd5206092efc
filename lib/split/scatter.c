/*
 * Copies rows to their buckets.
 *
 * A plain store first reads its cache line from memory, only to overwrite it. So for a large array
 * each bucket's rows are collected in a small buffer, which is then written past the cache.
 */
#include "sort/move.h"
#include "split/splitter.h"

enum { BLOCK_BYTES = 256, ROW_MAX_BYTES = 64, BUFFER_BYTES = BLOCK_BYTES + ROW_MAX_BYTES };
enum { SOURCE_PREFETCH_BYTES = 2048 };

#ifdef __SSE2__
#include <emmintrin.h>

enum { CAN_STREAM = true };

PSI_INLINE void stream_block(unsigned char *to, const unsigned char *from)
{
	for (size_t at = 0; at < BLOCK_BYTES; at += 16)
		_mm_stream_si128((void *)(to + at), _mm_load_si128((const void *)(from + at)));
}

#define fence_streams() _mm_sfence()
#else
enum { CAN_STREAM = false };

#define stream_block(to, from) memcpy(to, from, BLOCK_BYTES)
#define fence_streams() ((void)0)
#endif

void psi_scatter_combine(struct psi_scatter *s, size_t rows, struct psi_buffer *memory)
{
	/* A bucket's first and last blocks are partial, and gain nothing. */
	if (!CAN_STREAM || s->row_size > ROW_MAX_BYTES ||
	    rows * s->row_size / s->bucket_count < 8 * (size_t)BLOCK_BYTES ||
	    psi_buffer_reserve(memory, s->bucket_count, BUFFER_BYTES + sizeof *s->first))
		return;
	s->buffers = memory->data;
	s->first = memcpy(s->buffers + s->bucket_count * BUFFER_BYTES, s->next,
			  s->bucket_count * sizeof *s->first);
}

PSI_INLINE void scatter(struct psi_scatter s, const unsigned char *rows, size_t count,
			const uint16_t *buckets, size_t size)
{
	for (size_t i = 0; i < count; i++) {
		unsigned char *const place = s.to + s.next[buckets[i]]++ * size;

		psi_copy_row(place, rows + i * size, size);
		psi_prefetch_beyond(place, size + 64);
	}
}

/* A buffer mirrors an aligned block of the destination, and has room for a row to run over. */
static unsigned char *buffer_of(const struct psi_scatter *s, size_t bucket)
{
	return s->buffers + bucket * BUFFER_BYTES;
}

/* Writes what a bucket's buffer holds of the block at address, up to end. */
static void write_part(const struct psi_scatter *s, size_t bucket, uintptr_t block, uintptr_t end)
{
	const uintptr_t start = psi_max(block, (uintptr_t)(s->to + s->first[bucket] * s->row_size));

	memcpy((void *)start, buffer_of(s, bucket) + (start - block), end - start);
}

PSI_INLINE void combine(struct psi_scatter s, const unsigned char *rows, size_t count,
			const uint16_t *buckets, size_t size)
{
	for (size_t i = 0; i < count; i++) {
		const size_t bucket = buckets[i];
		const uintptr_t place = (uintptr_t)(s.to + s.next[bucket]++ * size);
		const size_t at = place % BLOCK_BYTES;
		unsigned char *const buffer = buffer_of(&s, bucket);

		psi_prefetch_beyond(rows + i * size, SOURCE_PREFETCH_BYTES);
		psi_copy_row(buffer + at, rows + i * size, size);
		if (at + size < BLOCK_BYTES)
			continue;
		if (place - at < (uintptr_t)(s.to + s.first[bucket] * size))
			write_part(&s, bucket, place - at, place - at + BLOCK_BYTES);
		else
			stream_block((unsigned char *)(place - at), buffer);
		if (BLOCK_BYTES % size)
			memcpy(buffer, buffer + BLOCK_BYTES, ROW_MAX_BYTES);
	}
}

void psi_scatter_rows(const struct psi_scatter *s, const unsigned char *rows, size_t count,
		      const uint16_t *buckets)
{
	if (s->buffers)
		PSI_FOR_ROW_SIZE(s->row_size, combine, *s, rows, count, buckets);
	else
		PSI_FOR_ROW_SIZE(s->row_size, scatter, *s, rows, count, buckets);
}

void psi_scatter_end(const struct psi_scatter *s)
{
	for (size_t b = 0; s->buffers && b < s->bucket_count; b++) {
		const uintptr_t end = (uintptr_t)(s->to + s->next[b] * s->row_size);

		write_part(s, b, end - end % BLOCK_BYTES, end);
	}
	fence_streams();
}
