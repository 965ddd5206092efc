/* Copies rows to their buckets. */
#include "sort/move.h"
#include "split/splitter.h"

PSI_INLINE void scatter(unsigned char *to, const unsigned char *rows, size_t count,
			const uint16_t *buckets, size_t *next, size_t size)
{
	for (size_t i = 0; i < count; i++) {
		unsigned char *const place = to + next[buckets[i]]++ * size;

		psi_copy_row(place, rows + i * size, size);
		psi_prefetch_beyond(place, size + 64);
	}
}

void psi_scatter(unsigned char *to, const unsigned char *rows, size_t count, size_t row_size,
		 const uint16_t *buckets, size_t *next)
{
	PSI_FOR_ROW_SIZE(row_size, scatter, to, rows, count, buckets, next);
}
