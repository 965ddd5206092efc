/* The proxy sorter: finds the stable order of some rows without moving them. */
#ifndef PSI_SORT_PROXY_H
#define PSI_SORT_PROXY_H

#include "order/order.h"
#include "sort/move.h"

/*
 * words names count rows by ascending positions under row_count. Afterwards it names them in
 * sorted order. spare has room for count more words. ahead may be NULL.
 */
void psi_sort_positions(const struct psi_order *order, const void *rows, size_t row_count,
			uint64_t *words, size_t count, uint64_t *spare,
			const struct psi_read_ahead *ahead);

#endif
