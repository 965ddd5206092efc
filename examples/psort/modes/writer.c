/*
 * Lanes lay out the bytes of their batches side by side, and only the write is in turn. A long line
 * is not copied: the lane stops there, and writes it and the rest of its batch in its turn.
 */
#include "modes/writer.h"

#include "cli/note.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "formats/header.h"
#include "formats/table_start.h"
#include "modes/joint.h"
#include "modes/trail.h"

#include <errno.h>
#include <stdlib.h>

enum { LONG_LINE_BYTES = 256 << 10 };

/* Sorted lines lie all over a lane's memory: fetch this many ahead, to cover a miss. */
enum { PREFETCH_ROWS = 16 };

struct lane {
	_Alignas(128) struct bytes text;
	size_t done; /* of its batch's rows */
};

struct writer {
	struct job *job;
	struct lane *lanes;
	unsigned char line_end;
	/* For -m -u, which only the rows in their final order can settle. */
	bool drops_ties;
	struct trail trail;
	uint64_t rows_left;
};

/* Lays out lines from one on, up to a long one or the end, and returns where that is. */
ALWAYS_INLINE size_t lay_out_lines(const struct psort_batch *batch, size_t first,
				   unsigned char line_end, struct bytes *text, size_t row_size)
{
	const unsigned char *row = (const unsigned char *)batch->rows + first * row_size;
	const size_t count = batch->count;
	struct bytes own = *text; /* which the copies cannot be writing to */
	size_t i = first;

	for (; i < count; i++, row += row_size) {
		const struct merged_row *const merged = (const void *)row;
		const struct span line =
			line_of(row_size == sizeof *merged && merged->late.data ? &merged->late :
										  &merged->line);
		const size_t length = span_length(line);

		if (i + PREFETCH_ROWS < count) {
			const struct span ahead = line_of(row + PREFETCH_ROWS * row_size);

			__builtin_prefetch(ahead.at);
			__builtin_prefetch(ahead.end);
		}
		if (length > LONG_LINE_BYTES)
			break;

		unsigned char *const to = bytes_room(&own, length);

		copy_bytes(to, line.at, length);
		to[length] = line_end;
		own.used += length + 1;
	}
	*text = own;
	return i;
}

/* As uniq -c has it. */
static void put_count(struct bytes *text, uint64_t count, size_t width)
{
	unsigned char digits[20], *const end = digits + sizeof digits, *at = end;

	do
		*--at = (unsigned char)('0' + count % 10);
	while (count /= 10);
	while ((size_t)(end - at) < width)
		*--at = ' ';
	bytes_add(text, at, (size_t)(end - at));
}

static void put_text(const struct writer *writer, struct bytes *text, struct span line)
{
	if (span_length(line) <= LONG_LINE_BYTES) {
		bytes_add(text, line.at, span_length(line));
		return;
	}
	output_write(&writer->job->output, text->data, text->used);
	output_write(&writer->job->output, line.at, span_length(line));
	text->used = 0;
}

/* Lays out any one row. If it is long, the lane must have the turn. */
static void put_row(const struct writer *writer, struct bytes *text, const void *row)
{
	const enum row_kind kind = writer->job->row_kind;
	const uint64_t count = kind == COUNTED_ROWS ? ((const struct counted_row *)row)->count : 0;
	const struct merged_row *const merged = row;
	struct span line = line_of(kind == MERGED_ROWS && merged->late.data ? &merged->late : row);

	if (count && writer->job->options->format == TABLE) {
		const bool has_cr = span_length(line) && line.end[-1] == '\r';
		const struct table *const table = &writer->job->inputs.parser.table;
		const size_t separators = table_pad(table, &line);

		put_text(writer, text, line);
		for (size_t i = 0; i < separators; i++)
			bytes_put(text, table_separator(table));
		put_count(text, count, 0);
		bytes_add(text, "\r", has_cr);
	} else {
		if (count) {
			put_count(text, count, 7);
			bytes_put(text, ' ');
		}
		put_text(writer, text, line);
	}
	bytes_put(text, writer->line_end);
}

static const void *row_of(const struct writer *writer, const struct psort_batch *batch, size_t i)
{
	return (const unsigned char *)batch->rows + i * writer->job->row_size;
}

static int prepare(const struct psort_batch *batch, unsigned index, void *context)
{
	const struct writer *const writer = context;
	const struct job *const job = writer->job;
	struct lane *const lane = &writer->lanes[index];

	lane->text.used = lane->done = 0;
	if (job->inputs.format->print) {
		job->inputs.format->print(batch->rows, lane->done = batch->count, &lane->text);
	} else if (job->row_kind == PLAIN_ROWS) {
		lane->done = lay_out_lines(batch, 0, writer->line_end, &lane->text,
					   sizeof(struct psort_slice));
	} else if (job->row_kind == MERGED_ROWS && !writer->drops_ties) {
		lane->done = lay_out_lines(batch, 0, writer->line_end, &lane->text,
					   sizeof(struct merged_row));
	} else if (job->row_kind == COUNTED_ROWS) {
		while (lane->done < batch->count &&
		       span_length(line_of(row_of(writer, batch, lane->done))) <= LONG_LINE_BYTES)
			put_row(writer, &lane->text, row_of(writer, batch, lane->done++));
	}
	return 0;
}

static bool is_dropped(struct writer *writer, const struct merged_row *row)
{
	const struct psort_slice *const line = row->late.data ? &row->late : &row->line;

	if (!writer->rows_left || !trail_compare(&writer->trail, line))
		return true;
	trail_advance(&writer->trail, line);
	writer->rows_left--;
	return false;
}

static int emit(const struct psort_batch *batch, unsigned index, void *context)
{
	struct writer *const writer = context;
	struct lane *const lane = &writer->lanes[index];

	header_write(&writer->job->inputs.parser.header);
	for (size_t i = lane->done; i < batch->count; i++)
		if (!writer->drops_ties || !is_dropped(writer, row_of(writer, batch, i)))
			put_row(writer, &lane->text, row_of(writer, batch, i));
	trail_keep(&writer->trail);
	output_write(&writer->job->output, lane->text.data, lane->text.used);
	return writer->rows_left ? 0 : -ECANCELED;
}

/* Which ties are dropped depends on the last line that the ranks before this one have written. */
static void note_last_line(struct note *note, struct writer *writer)
{
	struct bytes text = { 0 };
	bool has_line = writer->trail.row;

	if (has_line)
		bytes_add(&text, writer->trail.copy.line.data, writer->trail.copy.line.length);
	NOTE(note, writer->rows_left);
	NOTE(note, has_line);
	note_text(note, &text);
	if (note->has_arrived && has_line) {
		const struct psort_slice line = { text.data, text.used };

		trail_compare(&writer->trail, &line);
		trail_advance(&writer->trail, &line);
		trail_keep(&writer->trail);
	}
	free(text.data);
}

void write_rows(struct job *job, const char *ending)
{
	const unsigned count = psort_stream_lanes(job->stream);
	struct writer writer = { job,
				 aligned_alloc(_Alignof(struct lane), count * sizeof(struct lane)),
				 job->options->format == TABLE ?
					 job->inputs.parser.table.top.dialect.line_end :
					 job->options->terminator,
				 job->row_kind == MERGED_ROWS && job->options->unique,
				 { &job->order },
				 job->options->limit };
	const struct psort_sink sink = { sizeof sink, prepare, emit, &writer };
	struct note before = { true }, after = { false };

	if (!writer.lanes)
		die("out of memory");
	memset(writer.lanes, 0, count * sizeof *writer.lanes);
	joint_begin(job, writer.drops_ties ? &before.bytes : NULL);
	if (before.bytes.used)
		note_last_line(&before, &writer);
	if (job->output.is_terminal)
		report_clear();
	if (job->options->limit) {
		const int err = psort_stream_drain(job->stream, &sink);

		job_need(job, writer.rows_left ? err : 0);
	}
	header_write(&job->inputs.parser.header);
	if (ranks.own + 1 == ranks.count)
		output_write(&job->output, ending, strlen(ending));
	else if (writer.drops_ties)
		note_last_line(&after, &writer);
	joint_end(job, writer.drops_ties ? &after.bytes : NULL);
	free(before.bytes.data);
	free(after.bytes.data);
	for (unsigned i = 0; i < count; i++)
		free(writer.lanes[i].text.data);
	free(writer.lanes);
	trail_free(&writer.trail);
}
