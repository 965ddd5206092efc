/*
 * Ordering a table that comes through Apache Arrow's C data interface. No Arrow library is needed.
 */
#ifndef PSORT_ARROW_H
#define PSORT_ARROW_H

#include <psort/linkage.h>
#include <psort/order.h>

#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

/*
 * The interface fixes these names and layouts, and the guard that lets many headers declare them.
 */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
	const char *format, *name, *metadata;
	int64_t flags, n_children;
	struct ArrowSchema **children, *dictionary;
	void (*release)(struct ArrowSchema *);
	void *private_data;
};

struct ArrowArray {
	int64_t length, null_count, offset, n_buffers, n_children;
	const void **buffers;
	struct ArrowArray **children, *dictionary;
	void (*release)(struct ArrowArray *);
	void *private_data;
};

#endif

struct psort_arrow_key {
	size_t column;	/* which child of the schema; 0 if the schema is not a struct */
	unsigned flags; /* as a key's. Arrow's own sort has PSORT_ZEROS_TIE for floats. */
};

/*
 * As psort_argsort_columns, for a table in batches that all have this schema. Rows are numbered on
 * from one batch to the next. A dictionary's rows order by their values. Nothing is copied, changed
 * or released. A key of a nested type gets -ENOTSUP, and a released or malformed array -EINVAL.
 */
PSORT_API int psort_argsort_arrow(const struct ArrowSchema *schema,
				  const struct ArrowArray *batches, size_t batch_count,
				  const struct psort_arrow_key *keys, size_t key_count,
				  size_t limit, size_t *indices);

PSORT_END_DECLS

#endif
