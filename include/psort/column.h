/* Ordering a table that is kept as one array for each column. */
#ifndef PSORT_COLUMN_H
#define PSORT_COLUMN_H

#include <psort/linkage.h>
#include <psort/order.h>

#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

/*
 * One column, borrowed as it lies. For Apache Arrow's, see arrow.h. With
 * PSORT_OFFSET_TEXT the values are signed offsets, one more than the rows, and value i is the bytes
 * of text from offset i up to offset i + 1.
 */
struct psort_column {
	size_t size; /* sizeof(struct psort_column) */
	enum psort_type type;
	unsigned flags; /* as a key's */
	size_t length;	/* of one value; of an offset, 4 or 8 */
	const void *values;
	const void *text; /* only with PSORT_OFFSET_TEXT */
	/* Bit i % 8 of byte i / 8 is 0 where value i is null. NULL: none is. */
	const uint8_t *valid;
	size_t first; /* the value, and the bit of valid, that is row 0 */
};

/*
 * As psort_partial_argsort, by each column in turn. Nulls tie, and go last unless
 * PSORT_NULLS_FIRST is set; what lies under them plays no part.
 */
PSORT_API int psort_argsort_columns(const struct psort_column *columns, size_t column_count,
				    size_t count, size_t limit, size_t *indices);

PSORT_END_DECLS

#endif
