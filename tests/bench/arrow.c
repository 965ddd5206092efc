/* What Arrow's batches and dictionaries cost, against one plain column of the same values. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 4000000, BATCHES = 100, TEXT_BYTES = 12, TRIES = 5 };

static size_t *indices, *expected;

static void keep_schema(struct ArrowSchema *schema)
{
	(void)schema;
}

static void keep_array(struct ArrowArray *array)
{
	(void)array;
}

static double time_column(const struct psort_column *column)
{
	const double start = now_ms();

	check(psort_argsort_columns(column, 1, ROWS, ROWS, expected));
	return now_ms() - start;
}

static double time_arrow(const struct ArrowSchema *schema, struct ArrowArray whole, size_t count)
{
	struct ArrowArray batches[BATCHES];

	for (size_t i = 0; i < count; i++) {
		batches[i] = whole;
		batches[i].length = (int64_t)(ROWS / count);
		batches[i].offset = (int64_t)i * batches[i].length;
	}

	const double start = now_ms();

	check(psort_argsort_arrow(schema, batches, count, &(struct psort_arrow_key){ 0 }, 1, ROWS,
				  indices));

	const double ms = now_ms() - start;

	if (memcmp(indices, expected, ROWS * sizeof *indices) != 0) {
		fprintf(stderr, "the order is wrong\n");
		exit(1);
	}
	return ms;
}

/* A dictionary is in order, so that its column sorts as its indices do. */
static void compare(const char *name, const char *format, struct psort_column column,
		    struct ArrowArray *dictionary)
{
	struct ArrowSchema texts = { "u", .release = keep_schema };
	const struct ArrowSchema schema = { format, .dictionary = dictionary ? &texts : NULL,
					    .release = keep_schema };
	const void *buffers[] = { NULL, column.values, column.text };
	const struct ArrowArray whole = { .n_buffers = column.text ? 3 : 2,
					  .buffers = buffers,
					  .dictionary = dictionary,
					  .release = keep_array };
	double times[3][TRIES];

	column.size = sizeof column;
	for (size_t i = 0; i < TRIES; i++) {
		times[0][i] = time_column(&column);
		times[1][i] = time_arrow(&schema, whole, 1);
		times[2][i] = time_arrow(&schema, whole, BATCHES);
	}
	printf("| %s | %.1f | %.1f | %.1f |\n", name, median(times[0], TRIES),
	       median(times[1], TRIES), median(times[2], TRIES));
}

static uint64_t draw(void)
{
	static uint64_t state;
	const uint64_t value =
		(state += UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0xbf58476d1ce4e5b9);

	return (value ^ value >> 31) * UINT64_C(0x94d049bb133111eb) >> 8;
}

int main(void)
{
	static const unsigned entries[] = { 100, 100000 };
	uint64_t *const numbers = need(malloc(ROWS * sizeof *numbers));
	int32_t *const codes = need(malloc(ROWS * sizeof *codes));
	int32_t *const offsets = need(malloc((ROWS + 1) * sizeof *offsets));
	char *const text = need(malloc((size_t)ROWS * TEXT_BYTES + 1)), name[64];
	const void *buffers[] = { NULL, offsets, text };

	indices = need(malloc(ROWS * sizeof *indices));
	expected = need(malloc(ROWS * sizeof *expected));
	offsets[0] = 0;
	for (size_t i = 0; i < ROWS; i++) {
		numbers[i] = draw();
		offsets[i + 1] = offsets[i] + sprintf(text + offsets[i], "item %07u",
						      (unsigned)(draw() % 1000000));
	}
	printf("| %d rows, in ms | A plain column | One batch | %d batches |\n|---|--:|--:|--:|\n",
	       ROWS, BATCHES);
	compare("Numbers", "L", (struct psort_column){ 0, PSORT_UINT, 0, 8, numbers }, NULL);
	compare("Strings", "u", (struct psort_column){ 0, PSORT_OFFSET_TEXT, 0, 4, offsets, text },
		NULL);
	for (size_t k = 0; k < COUNT(entries); k++) {
		for (unsigned i = 0; i < entries[k]; i++)
			sprintf(text + offsets[i], "item %07u", i);
		for (size_t i = 0; i < ROWS; i++)
			codes[i] = (int32_t)(draw() % entries[k]);
		snprintf(name, sizeof name, "A dictionary of %u, against its indices", entries[k]);
		compare(name, "i", (struct psort_column){ 0, PSORT_INT, 0, 4, codes },
			&(struct ArrowArray){ entries[k], 0, 0, 3, 0, buffers,
					      .release = keep_array });
	}
	free(expected);
	free(indices);
	free(text);
	free(offsets);
	free(codes);
	free(numbers);
	return 0;
}
