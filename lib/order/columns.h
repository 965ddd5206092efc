/*
 * A table of columns has no rows, so the first bytes of its first column stand in for them: one
 * each, and never read as such. A row's address leads each field to that row's value.
 */
#ifndef PSI_ORDER_COLUMNS_H
#define PSI_ORDER_COLUMNS_H

#include "executor/memory.h"
#include "order/field.h"

#include <psort/column.h>

struct psi_columns {
	struct psi_field *fields; /* for psi_release, even after a failure */
	size_t count;
	void *rows;
};

/* Checks and copies the caller's description of a table of so many rows. */
int psi_columns_init(struct psi_columns *columns, const struct psi_allocator *allocator,
		     const struct psort_column *given, size_t count, size_t rows);
/* As psi_argsort_check, against the values of each column. */
int psi_columns_check_indices(const struct psi_columns *columns, size_t rows, const size_t *indices,
			      size_t count);

#endif
