/* Refusing orders and rows that make no sense. */
#ifndef PSI_ORDER_CHECK_H
#define PSI_ORDER_CHECK_H

#include "order/order.h"

/* Checks an order, and that it describes an array of count rows. */
int psi_order_check(const struct psort_order *order, const void *rows, size_t count);
int psi_array_check(const void *rows, size_t count, size_t row_size);
/* Checks the type, flags and length of key i, or of column i. */
int psi_key_check(const struct psort_key *key, size_t i, bool is_column);
/* Checks only its flags. */
int psi_flags_check(const struct psort_key *key, size_t i, bool is_column);
/* Checks the place for so many indices. */
int psi_indices_check(const size_t *indices, size_t count);
/* The same for indices that will be written while so many bytes of rows are read. */
int psi_argsort_check(const size_t *indices, size_t count, const void *rows, size_t row_bytes);

/* Stands in for the text of a column that has none. */
extern const char psi_no_text[1];

/* Whether some rows could hold what no key can be. */
bool psi_order_needs_vetting(const struct psi_order *order);
/*
 * Refuses such rows, among count of the caller's from first on. Until then they may be neither
 * read nor compared.
 */
int psi_order_vet(const struct psi_order *order, const unsigned char *rows, size_t first,
		  size_t count);

#endif
