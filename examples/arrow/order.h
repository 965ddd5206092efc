/* The order of a record batch that comes through Apache Arrow's C data interface. */
#ifndef ARROW_ORDER_H
#define ARROW_ORDER_H

#include <stddef.h>
#include <stdint.h>

/* The interface fixes these two, and the macro that lets several headers declare them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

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

enum { ARROW_FLAG_DICTIONARY_ORDERED = 1, ARROW_FLAG_NULLABLE = 2, ARROW_FLAG_MAP_KEYS_SORTED = 4 };

#endif

/*
 * Writes batch->length indices, as Arrow's sort_indices does, by each column in turn. flags has a
 * key's flags for each column. A batch may also be a single array.
 *
 * It takes integers, floats of 32 and 64 bits, dates, times, timestamps, durations, and text or
 * binary with offsets or of a fixed size. Returns 0, -ENOTSUP for another type, or the library's
 * error.
 */
int arrow_order(const struct ArrowArray *batch, const struct ArrowSchema *schema,
		const unsigned *flags, size_t *indices);

#endif
