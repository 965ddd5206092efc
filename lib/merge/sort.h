/* Stable merge sorts. A comparator that contradicts itself spoils only the order. */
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
 * Sorts rows with as much spare memory as there is, which may be none: each halving of it costs
 * more moves. It ends early once stop, which may be NULL, is raised.
 */
void psi_merge_in_place(const struct psi_comparer *comparer, void *rows, size_t count,
			size_t row_size, void *spare, size_t spare_bytes, const atomic_bool *stop);

#endif
