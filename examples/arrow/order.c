/* Describes Arrow's buffers as columns. No value is copied. */
#include "order.h"

#include <psort/column.h>

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* By how a format starts. */
static const struct {
	const char *format;
	enum psort_type type;
	size_t length; /* 0: it follows */
} types[] = {
	{ "c", PSORT_INT, 1 },	       { "s", PSORT_INT, 2 },	      { "i", PSORT_INT, 4 },
	{ "l", PSORT_INT, 8 },	       { "C", PSORT_UINT, 1 },	      { "S", PSORT_UINT, 2 },
	{ "I", PSORT_UINT, 4 },	       { "L", PSORT_UINT, 8 },	      { "f", PSORT_FLOAT, 4 },
	{ "g", PSORT_FLOAT, 8 },       { "u", PSORT_OFFSET_TEXT, 4 }, { "z", PSORT_OFFSET_TEXT, 4 },
	{ "U", PSORT_OFFSET_TEXT, 8 }, { "Z", PSORT_OFFSET_TEXT, 8 }, { "w:", PSORT_BYTES, 0 },
	{ "tdD", PSORT_INT, 4 },       { "tts", PSORT_INT, 4 },	      { "ttm", PSORT_INT, 4 },
	{ "tdm", PSORT_INT, 8 },       { "ttu", PSORT_INT, 8 },	      { "ttn", PSORT_INT, 8 },
	{ "ts", PSORT_INT, 8 },	       { "tD", PSORT_INT, 8 },
};

static bool describe(struct psort_column *column, const struct ArrowArray *array,
		     const struct ArrowSchema *schema, unsigned flags)
{
	for (size_t i = 0; !schema->dictionary && i < sizeof types / sizeof *types; i++) {
		const size_t known = strlen(types[i].format);
		const enum psort_type type = types[i].type;

		if (strncmp(schema->format, types[i].format, known) != 0)
			continue;
		*column = (struct psort_column){
			.size = sizeof *column,
			.type = type,
			.flags = flags | (type == PSORT_FLOAT ? PSORT_ZEROS_TIE : 0),
			.length = types[i].length ? types[i].length :
						    strtoul(schema->format + known, NULL, 10),
			.values = array->buffers[1],
			.text = type == PSORT_OFFSET_TEXT ? array->buffers[2] : NULL,
			.valid = array->null_count ? array->buffers[0] : NULL,
			.first = (size_t)array->offset,
		};
		return true;
	}
	return false;
}

int arrow_order(const struct ArrowArray *batch, const struct ArrowSchema *schema,
		const unsigned *flags, size_t *indices)
{
	const bool is_struct = strcmp(schema->format, "+s") == 0;
	const size_t count = is_struct ? (size_t)batch->n_children : 1,
		     rows = (size_t)batch->length;
	struct psort_column *const columns = calloc(count + 1, sizeof *columns);
	/* A record batch has no null rows, though another struct may. */
	bool known = !is_struct || !batch->null_count || !batch->buffers[0];

	if (!columns)
		return -ENOMEM;
	for (size_t i = 0; known && i < count; i++) {
		known = describe(&columns[i], is_struct ? batch->children[i] : batch,
				 is_struct ? schema->children[i] : schema, flags[i]);
		columns[i].first += is_struct ? (size_t)batch->offset : 0;
	}

	const int err =
		known ? psort_argsort_columns(columns, count, rows, rows, indices) : -ENOTSUP;

	free(columns);
	return err;
}
