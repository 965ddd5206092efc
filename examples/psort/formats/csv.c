/* The format "csv". Keys are made of the values of cells, and records are written as they came. */
#include "cli/options.h"
#include "cli/report.h"
#include "formats/cells.h"
#include "formats/csv_number.h"
#include "formats/csv_start.h"
#include "keys/alphabet.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A cell's first byte, which is never reversed. */
enum { HAS_VALUE = 1, EMPTY };

/* For each key, where each decimal mark was seen. */
static struct sightings {
	atomic_bool seen[NO_MARK];
	uint64_t lines[NO_MARK];
	const char *files[NO_MARK];
} * sightings;

static void describe(struct row_layout *layout)
{
	layout->order.row_size = sizeof(struct line_row);
	layout->keys[layout->order.key_count++] =
		(struct psort_key)PSORT_KEY(struct line_row, key, 0);
	layout->carried[layout->carried_count++] =
		(struct psort_key)PSORT_KEY(struct line_row, line, 0);
	sightings = memset(resize(NULL, options.key_count, sizeof *sightings), 0,
			   options.key_count * sizeof *sightings);
}

static const unsigned char *cut(struct block *block)
{
	const struct span text = block->left;

	if (block->last && span_length(text) && text.end[-1] != '\n') {
		if (block->source->crlf && text.end[-1] != '\r')
			bytes_put(&block->text, '\r');
		bytes_put(&block->text, '\n');
		block->left.end = block->text.data + block->text.used;
	}
	if (block->last)
		return block->left.end;

	const unsigned char *const end = records_end(text, csv_shape.separator);

	/* Parsing will find what is wrong. */
	return end == text.at && span_length(text) > CSV_RECORD_MAX_BYTES ? text.end : end;
}

struct parser {
	const struct block *block;
	struct batch *batch;
	struct record record;
	struct bytes number;
};

static void note_mark(const struct parser *parser, const struct keydef *key, enum mark mark)
{
	struct sightings *const own = &sightings[key - options.keys];

	if (mark != NO_MARK && !own->seen[mark] && !atomic_exchange(&own->seen[mark], true)) {
		own->lines[mark] = block_line(parser->block, parser->record.text.at);
		own->files[mark] = parser->block->source->input.name;
	}
}

static const char *hint_for(const char *text, unsigned flags)
{
	if (flags & MONTH || !is_digit((unsigned char)text[*text == '-' || *text == '+']))
		return "";
	if (!text[strspn(text, "+-0123456789,. ")])
		return "; thousands may be separated only with --locale";
	return flags & NUMERIC ? "; g reads exponents, and h suffixes" : "";
}

static void refuse_value(const struct parser *parser, const struct keydef *key, struct span value)
{
	const bool on_top =
		!options.header_lines &&
		block_line(parser->block, parser->record.text.at) == csv_shape.first_line;
	char shown[41] = "";

	for (size_t i = 0; i < least(span_length(value), sizeof shown - 1); i++)
		shown[i] = (char)(value.at[i] < ' ' ? ' ' : value.at[i]);
	block_refuse(parser->block, parser->batch, parser->record.text.at,
		     "'%s' in column %zu is not a %s%s", shown, key->first_field + 1,
		     key->flags & MONTH ? "month" : "number",
		     on_top ? "; if this is a header, give --header" : hint_for(shown, key->flags));
}

static struct span part_of_cell(struct span cell, const struct keydef *key, size_t column)
{
	const unsigned char *const word = skip_blanks(cell);
	struct span part = { key->flags & SKIP_BLANKS ? word : cell.at, cell.end };

	if (column == key->first_field)
		part.at += least(key->skipped, span_length(part));
	if (column == key->last_field && key->kept) {
		cell.at = key->flags & SKIP_END_BLANKS ? word : cell.at;
		part.end = cell.at + least(key->kept, span_length(cell));
	}
	part.end = part.end < part.at ? part.at : part.end;
	return part;
}

/* To sort, "Marketing" is March. Here a word must not go on unless the full name does. */
static bool names_month(struct span cell)
{
	const size_t month = month_of(cell);

	if (!month)
		return false;

	const char *const full = alphabet.full_months[month - 1];
	size_t length = 0;
	bool in_full = true;

	for (; length < span_length(cell) && (is_letter(cell.at[length]) || cell.at[length] > 127);
	     length++)
		in_full = in_full && alphabet.upper[cell.at[length]] == (unsigned char)full[length];
	return in_full || length <= strlen(alphabet.months[month - 1]);
}

/* A key of several columns is each of them in turn, but a number or a month is only the first. */
static void add_key(struct parser *parser, const struct keydef *key)
{
	struct batch *const batch = parser->batch;
	const size_t last = key->flags & (ANY_NUMBER | MONTH) ?
				    key->first_field :
				    least(key->last_field, csv_shape.columns - 1);

	for (size_t column = key->first_field; column <= last && !*batch->problem; column++) {
		struct span value = part_of_cell(
			record_cell(&parser->record, column, &batch->scratch.cell), key, column);
		const struct span trimmed = trim_blanks(value);
		enum mark mark;

		bytes_put(&batch->keys, span_length(trimmed) ? HAS_VALUE : EMPTY);
		if (!span_length(trimmed))
			continue;
		if (key->flags & ANY_NUMBER ?
			    !number_read(trimmed, key->flags, &parser->number, &mark) :
			    key->flags & MONTH && !names_month(trimmed)) {
			refuse_value(parser, key, trimmed);
		} else if (key->flags & ANY_NUMBER) {
			note_mark(parser, key, mark);
			value = bytes_from(&parser->number, 0);
		}
		encode(&batch->keys, value, key->flags, &batch->scratch);
	}
}

/* The last resort is the cells too, so that neither quotes nor separators change the order. */
static void add_record(struct parser *parser)
{
	const struct record *const record = &parser->record;
	struct batch *const batch = parser->batch;
	const size_t key_start = batch->keys.used, filled = record_filled(record);

	if (filled > csv_shape.columns)
		block_refuse(parser->block, batch, record->text.at,
			     "there are %zu cells, but line %" PRIu64
			     " has %zu; if that is a title, count it in --header=N; else quote the "
			     "cells that hold a separator, such as a decimal comma",
			     filled, csv_shape.first_line, csv_shape.columns);
	else if (filled && record->count > csv_shape.cells)
		block_refuse(
			parser->block, batch, record->text.at,
			"there are %zu cells, but line %" PRIu64
			" has %zu; remove the last separator, or quote the cells that hold one",
			record->count, csv_shape.first_line, csv_shape.cells);
	for (size_t k = 0; k < options.key_count; k++)
		add_key(parser, &options.keys[k]);
	for (size_t column = 0; !options.stable && column < csv_shape.columns; column++)
		encode(&batch->keys, record_cell(record, column, &batch->scratch.cell),
		       options.flags & REVERSE, &batch->scratch);
	if (!*batch->problem)
		batch_add_line(batch, record->text, key_start);
}

static bool is_empty_line(const struct record *record)
{
	return record->count == 1 && !record_filled(record) &&
	       span_find(record->text, '"') == record->text.end;
}

static void parse(struct block *block, struct batch *batch, size_t bytes)
{
	struct parser parser = { block, batch };
	struct record *const record = &parser.record;

	while (span_length(block->left) && !*batch->problem && batch->rows.used < bytes &&
	       batch->keys.used < bytes) {
		if (!record_read(record, &block->left, csv_shape.separator))
			block_refuse(block, batch, record->problem_at, "%s", record->problem);
		else if (record->text.end == block->left.end)
			block_refuse(block, batch, record->text.at, "a record is over %d MiB long",
				     CSV_RECORD_MAX_BYTES >> 20);
		else if (!is_empty_line(record))
			add_record(&parser);
	}
	batch_link_keys(batch, sizeof(struct line_row), offsetof(struct line_row, key));
	block->parsed = !span_length(block->left) || *batch->problem;
	free(record->cells);
	free(parser.number.data);
}

static size_t print(const void *rows, size_t count, struct bytes *text, size_t bytes)
{
	return print_lines(rows, sizeof(struct line_row), count, '\n', false, text, bytes);
}

static const char *finish(void)
{
	for (size_t k = 0; k < options.key_count; k++) {
		uint64_t line;
		const char *const problem =
			marks_problem(sightings[k].lines, csv_shape.separator, &line);

		for (enum mark mark = POINT; problem && mark < NO_MARK; mark++)
			if (sightings[k].lines[mark] == line)
				die("%s: line %" PRIu64 ": column %zu: %s; give --locale, with "
				    "LC_ALL set to the file's locale",
				    sightings[k].files[mark], line, options.keys[k].first_field + 1,
				    problem);
	}
	return "";
}

const struct format csv_format = { .describe = describe,
				   .start = csv_start,
				   .cut = cut,
				   .parse = parse,
				   .print = print,
				   .finish = finish };
