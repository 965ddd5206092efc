/* Stable sorts by a comparator. A comparator that contradicts itself spoils only the order. */
#ifndef PSI_MERGE_SORT_H
#define PSI_MERGE_SORT_H

#include "order/order.h"

/* Sorts the addresses of rows. spare has room for as many. */
void psi_merge_addresses(const struct psi_comparer *comparer, uint64_t *addresses, size_t count,
			 uint64_t *spare);

/* Whether rows of this size move as cheaply as their addresses. */
static inline bool psi_is_word_sized(size_t row_size)
{
	return row_size == 4 || row_size == 8;
}

/* Sorts word-sized rows. copy holds them too, is aligned to their size, and is overwritten. */
void psi_merge_words(const struct psi_comparer *comparer, void *rows, size_t count, size_t row_size,
		     void *copy);

/*
 * The rest give the comparator only two different rows of the array itself, and the array holds all
 * its rows whenever the comparator runs.
 */

/* Larger rows are sorted faster by their addresses. */
enum { PSI_WITHIN_MAX_BYTES = 32 };

/* Sorts rows of up to that size. spare has room for as many. */
void psi_merge_within(const struct psi_comparer *comparer, void *rows, size_t count,
		      size_t row_size, void *spare);

/* Fewer rows are merge-sorted, since a sample would cost more than it saves. */
enum { PSI_BUCKETS_MIN_ROWS = 512 };

/*
 * The spare memory with which psi_merge_in_place is fastest: a copy of small rows, or two of the
 * addresses of large ones and one row; and a byte for each row's bucket.
 */
static inline size_t psi_merge_spare_bytes(size_t count, size_t row_size)
{
	return (row_size <= PSI_WITHIN_MAX_BYTES ? count * row_size :
						   2 * sizeof(uint64_t) * count + row_size) +
	       (count < PSI_BUCKETS_MIN_ROWS ? 0 : count);
}

/*
 * Sorts rows with as much spare memory as there is, which may be none: each halving of it costs
 * more moves. That is aligned to 8 bytes. It ends early once stop, which may be NULL, is raised.
 */
void psi_merge_in_place(const struct psi_comparer *comparer, void *rows, size_t count,
			size_t row_size, void *spare, size_t spare_bytes, const atomic_bool *stop);

#endif
