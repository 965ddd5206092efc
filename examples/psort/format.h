/* A format turns the input into rows, and sorted rows into bytes. */
#ifndef COMMAND_FORMAT_H
#define COMMAND_FORMAT_H

#include "input.h"

#include <psort/order.h>

#include <stdbool.h>

struct table {
	struct input input;
	void *rows; /* for free, unless they are the input itself */
	size_t count;
	char *keys; /* for free: those that do not stand in the input as they are */
	bool ends_in_eot;
};

struct sink;

struct format {
	const char *name;
	size_t row_size;
	struct psort_key key;
	/* Fills in the table from its input. Bad input ends the process. */
	void (*parse)(struct table *table);
	/* Puts count rows into the sink. Runs on several threads at once. */
	void (*print)(const void *rows, size_t count, struct sink *sink);
};

extern const struct format lines_format, string_format, buffer_format;

/* Sorted rows point all over the input: fetch this many ahead, to cover a miss to memory. */
enum { PREFETCH_ROWS = 24 };

size_t count_newlines(const char *text, size_t length);

#endif
