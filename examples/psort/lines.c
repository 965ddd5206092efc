/* The format "lines". A row is a slice of the input, which its newline follows there. */
#include "format.h"
#include "report.h"
#include "tasks.h"
#include "writer.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { STRIPE_BYTES = 4 << 20 };

/* A copy of fixed size needs no call and no branch on the length. */
enum { SHORT_LINE_BYTES = 32 };
_Static_assert((int)SHORT_LINE_BYTES < (int)INPUT_SLACK, "the last line is copied so too");

/* A line belongs to the stripe that holds its newline. */
struct stripes {
	const struct table *table;
	size_t *rows; /* how many each stripe has; then which is its first */
};

size_t count_newlines(const char *text, size_t length)
{
	enum { BLOCK = 128 }; /* a byte holds its count, so that the loop is vectorised well */
	size_t count = 0;

	for (; length >= BLOCK; length -= BLOCK, text += BLOCK) {
		uint8_t in_block = 0;

		for (size_t i = 0; i < BLOCK; i++)
			in_block = (uint8_t)(in_block + (text[i] == '\n'));
		count += in_block;
	}
	while (length--)
		count += *text++ == '\n';
	return count;
}

static void count_stripe(void *context, size_t stripe, unsigned thread)
{
	const struct stripes *const stripes = context;
	const struct input *const input = &stripes->table->input;
	const size_t at = stripe * STRIPE_BYTES;

	(void)thread;
	stripes->rows[stripe] =
		count_newlines(input->data + at, least(STRIPE_BYTES, input->length - at));
}

static void slice_stripe(void *context, size_t stripe, unsigned thread)
{
	const struct stripes *const stripes = context;
	const struct input *const input = &stripes->table->input;
	struct psort_slice *const rows = stripes->table->rows;
	const size_t first = stripes->rows[stripe], end = stripes->rows[stripe + 1];

	(void)thread;
	if (first == end)
		return;

	const char *const before = memrchr(input->data, '\n', stripe * STRIPE_BYTES);
	const char *line = before ? before + 1 : input->data;
	const char *const stop = input->data + input->length;

	for (size_t row = first; row < end; row++) {
		const char *const newline = memchr(line, '\n', (size_t)(stop - line));

		rows[row] = (struct psort_slice){ line, (size_t)(newline - line) };
		line = newline + 1;
	}
}

/* Cutting UTF-16 at each byte 0x0A would tear its characters apart. */
static bool is_utf16(const struct input *input)
{
	return (memcmp(input->data, "\xff\xfe", 2) == 0 ||
		memcmp(input->data, "\xfe\xff", 2) == 0) &&
	       memchr(input->data, '\0', input->length);
}

/* These are sorted as sort(1) sorts them, which is hardly what their author meant. */
static void warn_of_surprises(const struct input *input)
{
	if (memcmp(input->data, "\xef\xbb\xbf", 3) == 0)
		report_warning("%s: line 1: a byte-order mark sorts as part of this line; save the "
			       "file without one",
			       input->name);
	if (!memchr(input->data, '\n', input->length) && memchr(input->data, '\r', input->length))
		report_warning("%s: line 1: a CR alone ends no line; save the file with LF or CRLF "
			       "line ends",
			       input->name);
}

static void parse(struct table *table)
{
	struct input *const input = &table->input;

	if (is_utf16(input))
		die("%s: line 1: this looks like UTF-16; save it as UTF-8", input->name);
	warn_of_surprises(input);
	if (input->length && input->data[input->length - 1] != '\n')
		input->data[input->length++] = '\n';

	const size_t count = divide_up(input->length, STRIPE_BYTES);
	struct stripes stripes = { table, allocate(count + 1, sizeof *stripes.rows) };

	tasks_run(count, count_stripe, &stripes);
	for (size_t i = 0; i < count; i++) {
		const size_t rows = stripes.rows[i];

		stripes.rows[i] = table->count;
		table->count += rows;
	}
	stripes.rows[count] = table->count;
	table->rows = allocate(table->count, sizeof(struct psort_slice));
	tasks_run(count, slice_stripe, &stripes);
	free(stripes.rows);
}

static void print(const void *rows, size_t count, struct sink *sink)
{
	const struct psort_slice *const lines = rows;

	for (size_t i = 0; i < count; i++) {
		const size_t bytes = lines[i].length + 1;
		char *const to = sink_room(sink, bytes + SHORT_LINE_BYTES);

		if (i + PREFETCH_ROWS < count) {
			const char *const ahead = lines[i + PREFETCH_ROWS].data;

			__builtin_prefetch(ahead);
			__builtin_prefetch(ahead + SHORT_LINE_BYTES - 1);
		}
		if (bytes <= SHORT_LINE_BYTES)
			memcpy(to, lines[i].data, SHORT_LINE_BYTES);
		else
			memcpy(to, lines[i].data, bytes);
		sink->used += bytes;
	}
}

const struct format lines_format = {
	.name = "lines",
	.row_size = sizeof(struct psort_slice),
	.key = { .type = PSORT_SLICE, .length = sizeof(struct psort_slice) },
	.parse = parse,
	.print = print,
};
