/* Moving rows, with the common sizes inlined. Sources and destinations never overlap. */
#ifndef PSI_KERNEL_MOVE_H
#define PSI_KERNEL_MOVE_H

#include "os/base.h"

/* Copies one row. With a size that is not constant, it still beats a call for short rows. */
PSI_INLINE void psi_copy_row(unsigned char *to, const unsigned char *from, size_t size)
{
	if (__builtin_constant_p(size) || size > 256 || size < 8) {
		memcpy(to, from, size);
	} else if (size < 16) {
		memcpy(to, from, 8);
		memcpy(to + size - 8, from + size - 8, 8);
	} else {
		for (size_t at = 0; at + 16 < size; at += 16)
			memcpy(to + at, from + at, 16);
		memcpy(to + size - 16, from + size - 16, 16);
	}
}

PSI_INLINE void psi_swap_pieces(unsigned char *a, unsigned char *b, size_t *at, size_t size,
				size_t piece)
{
	for (unsigned char x[16], y[16]; *at + piece <= size; *at += piece) {
		memcpy(x, a + *at, piece);
		memcpy(y, b + *at, piece);
		memcpy(a + *at, y, piece);
		memcpy(b + *at, x, piece);
	}
}

PSI_INLINE void psi_swap_bytes(unsigned char *a, unsigned char *b, size_t size)
{
	size_t at = 0;

	psi_swap_pieces(a, b, &at, size, 16);
	psi_swap_pieces(a, b, &at, size, 8);
	psi_swap_pieces(a, b, &at, size, 4);
	psi_swap_pieces(a, b, &at, size, 1);
}

/* The hardware fetches the rest of a long row by itself. */
PSI_INLINE void psi_prefetch_row(const unsigned char *row, size_t size)
{
	__builtin_prefetch(row);
	if (size > 32)
		__builtin_prefetch(row + psi_min(size, 128) - 1);
	if (size > 64)
		__builtin_prefetch(row + 64);
}

/*
 * Copies a block into the array. From a little over 2 KiB on, glibc's memcpy uses the instruction
 * rep movsb, which on AMD's Zen 3 is many times slower if the target lies just after the source
 * within their pages. That is just how an array from malloc lies to a buffer that starts a page.
 */
static inline void psi_copy_block(unsigned char *to, const unsigned char *from, size_t bytes)
{
	enum { STEP_BYTES = 2048 };

	/* For a memcpy whose size it can bound, gcc would use such an instruction itself. */
	for (size_t at = 0; at < bytes; at += STEP_BYTES)
		memmove(to + at, from + at, psi_min(STEP_BYTES, bytes - at));
}

/* Copies a multiple of 64 bytes between aligned places, and keeps them out of the cache. */
void psi_copy_past_cache(void *to, const void *from, size_t bytes);
/* Other threads may read such copies only after this. */
void psi_end_copies_past_cache(void);

/* Calls function(..., size), with size a constant if it is a common one. */
#define PSI_FOR_ROW_SIZE(size, function, ...)        \
	do {                                         \
		if ((size) == 32)                    \
			function(__VA_ARGS__, 32);   \
		else if ((size) == 16)               \
			function(__VA_ARGS__, 16);   \
		else if ((size) == 8)                \
			function(__VA_ARGS__, 8);    \
		else if ((size) == 4)                \
			function(__VA_ARGS__, 4);    \
		else                                 \
			function(__VA_ARGS__, size); \
	} while (0)

/* Row i of to becomes the first size bytes of row positions[i] of from, whose rows have stride. */
void psi_gather_starts(void *to, const void *from, const uint64_t *positions, size_t count,
		       size_t stride, size_t size);

static inline void psi_gather(void *to, const void *from, const uint64_t *positions, size_t count,
			      size_t size)
{
	psi_gather_starts(to, from, positions, count, size, size);
}

/* Exchanges the count rows from front on with the count rows before back, in mirror order. */
void psi_swap_mirrored(void *front, void *back, size_t count, size_t size);

#endif
