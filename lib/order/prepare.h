/* Prepares an order for sorting: picks its shape and its comparers. */
#ifndef PSI_ORDER_PREPARE_H
#define PSI_ORDER_PREPARE_H

#include "order/order.h"

/* Whether a checked order has a computed, natural or collated key. */
bool psi_needs_widening(const struct psort_order *order);

/* With plain set, that is the comparator. */
void psi_order_init(struct psi_order *order, const struct psort_order *source,
		    int (*plain)(const void *, const void *));
/* The order of the rows of order/columns.h. */
void psi_order_of_columns(struct psi_order *order, const struct psi_field *columns, size_t count);
/* One key of an order, for reading its key bytes and nothing else. */
void psi_order_of_key(struct psi_order *order, const struct psi_order *source, size_t key);
/* Makes the order of words that name rows of a table in the source order. */
void psi_order_index(struct psi_order *order, const struct psi_order *source, const void *table,
		     size_t index_mask);

/* Whether the order is one number of up to 8 bytes in the row, and nothing else. */
bool psi_order_is_number(const struct psi_order *order);
/* Whether the first key lies in the row, and starts with a pointer to its text. */
bool psi_order_has_far_text(const struct psi_order *order);

/* Less than zero, zero or more, by the keys alone. */
int psi_compare_keys(const struct psi_order *order, const void *a, const void *b);

/* How many of the first rows are in order. count is at least 1, and so is the result. */
size_t psi_count_rising(const struct psi_order *order, const unsigned char *rows, size_t count);
/*
 * How many of up to 65 rows fall or tie. Bit i of ties says whether rows i and i + 1 of them tie.
 */
size_t psi_count_falling(const struct psi_order *order, const unsigned char *rows, size_t count,
			 uint64_t *ties);

#endif
