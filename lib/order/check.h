/* Refusing orders and rows that make no sense. */
#ifndef PSI_ORDER_CHECK_H
#define PSI_ORDER_CHECK_H

#include "order/order.h"

/* Checks an order, and that it describes an array of count rows. */
int psi_order_check(const struct psort_order *order, const void *rows, size_t count);
int psi_array_check(const void *rows, size_t count, size_t row_size);

/* Whether some rows could hold what no key can be. */
bool psi_order_needs_vetting(const struct psi_order *order);
/*
 * Refuses such rows, among count of the caller's from first on. Until then they may be neither
 * read nor compared.
 */
int psi_order_vet(const struct psi_order *order, const unsigned char *rows, size_t first,
		  size_t count);

#endif
