/* Moving rows, with the common sizes inlined. Sources and destinations never overlap. */
#ifndef PSI_SORT_MOVE_H
#define PSI_SORT_MOVE_H

#include "os/base.h"

/* Sorting leaves the memory bus idle, so it can fetch two places that will be needed next. */
struct psi_read_ahead {
	const void *places[2];
	size_t bytes[2];
	size_t done;
};

/* A few lines at a time, or the prefetches would themselves have to wait. ahead may be NULL. */
PSI_INLINE void psi_read_ahead(struct psi_read_ahead *ahead, size_t lines)
{
	if (!ahead)
		return;
	for (size_t place = 0; place < 2; place++)
		if (ahead->done < ahead->bytes[place])
			for (size_t i = 0; i < lines; i++)
				psi_prefetch_beyond(ahead->places[place], ahead->done + 64 * i);
	ahead->done += 64 * lines;
}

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

/* Row i of to becomes row positions[i] of from. */
void psi_gather(void *to, const void *from, const uint64_t *positions, size_t count, size_t size);
void psi_swap_bytes(void *a, void *b, size_t size);
/* Exchanges the count rows from front on with the count rows before back, in mirror order. */
void psi_swap_mirrored(void *front, void *back, size_t count, size_t size);

#endif
