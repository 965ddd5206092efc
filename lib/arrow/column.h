/* Checks the arrays of one Arrow column, and describes them as chunked fields. */
#ifndef PSI_ARROW_COLUMN_H
#define PSI_ARROW_COLUMN_H

#include "arrow/format.h"
#include "executor/memory.h"

/* One batch's share of a column. */
struct psi_arrow_chunk {
	const struct ArrowArray *array;
	const struct ArrowArray *parent; /* the checked struct that it is a child of, or NULL */
};

struct psi_arrow_request {
	const struct psi_allocator *allocator;
	const struct ArrowSchema *schema;
	const struct psi_arrow_chunk *chunks;
	size_t chunk_count;
	size_t number; /* of the column */
	const char *what;
	unsigned flags;
	unsigned depth; /* so many dictionaries lie above it */
};

/* Starts zeroed, and always needs freeing. It points into itself, so it is not copied. */
struct psi_arrow_column {
	struct psi_chunked chunked;
	size_t array_count;
	size_t rows;
	struct psi_field fields[PSI_FORMAT_MAX_MEMBERS]; /* each as if it were the last key */
	size_t field_count;
	struct psi_buffer ranks;
};

int psi_arrow_column_init(struct psi_arrow_column *column, const struct psi_arrow_request *request);
void psi_arrow_column_free(struct psi_arrow_column *column);

/*
 * Refuses an array that is released, or whose counts are impossible. It has at least so many
 * buffers.
 */
int psi_arrow_array_check(const struct ArrowArray *array, int64_t buffers, size_t batch,
			  const char *what);

/* Writes the first indices, up to a limit, by these fields of a chunked table. */
int psi_argsort_chunked(const struct psi_field *fields, size_t field_count, size_t rows,
			size_t limit, size_t *indices);

#endif
