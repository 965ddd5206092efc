/* The natural, stable merge sort. A comparator that contradicts itself spoils only the order. */
#ifndef PSI_SORT_MERGE_H
#define PSI_SORT_MERGE_H

#include "order/order.h"

/* Sorts the addresses of rows. spare has room for as many. */
void psi_merge_addresses(const struct psi_comparer *comparer, uint64_t *addresses, size_t count,
			 uint64_t *spare);

/*
 * Sorts the rows themselves, for when there is no room for their addresses. spare has room for
 * count / 2 rows, or is NULL, which costs another factor of log n in moves.
 */
void psi_merge_rows(const struct psi_comparer *comparer, void *rows, size_t count, size_t row_size,
		    void *spare);

#endif
