/* Takes the top off each file of a table, and shows the first cells to the keys' columns. */
#include "formats/table_start.h"

#include "cli/report.h"
#include "io/compressed.h"
#include "tables/separator.h"

#include <inttypes.h>
#include <stdlib.h>

/* The preview asks the columns this often whether they have seen enough. */
enum { PREVIEW_STEP_RECORDS = 1024 };

/* A longer title is passed on in parts, and a larger sample may have fewer records. */
enum { TOP_MAX_BYTES = 1 << 20 };

static void refuse_other_bytes(const struct block *block)
{
	const char *const name = block->source->input.name;
	const char *const program =
		compression_of((const char *)block->left.at, span_length(block->left));

	if (program)
		die("%s: line 1: this is compressed with %s; unpack it, or give the file's name "
		    "that "
		    "program's suffix",
		    name, program);
	if (span_starts_with(block->left, "PK\3\4"))
		die("%s: line 1: this is a zip archive or a workbook; save the table as CSV", name);
	if (block_is_utf16(block))
		die("%s: line 1: this looks like UTF-16; save it as UTF-8", name);
}

/* All that stands above the rows stays on top, but for the empty lines that it starts with. */
static void keep_top(const struct block *block, struct span top, bool marked)
{
	struct parser *const parser = block->source->parser;
	const unsigned char line_end = block->source->line_end;

	if (parser->top_source && parser->top_source != block->source)
		return;
	if (!parser->top_source) {
		parser->header.text.used = 0;
		bytes_add(&parser->header.text, BYTE_ORDER_MARK,
			  marked ? strlen(BYTE_ORDER_MARK) : 0);
		while (top.at < top.end && (*top.at == '\r' || *top.at == line_end))
			top.at++;
	}
	if (top.at < top.end)
		header_add(&parser->header, top);
	if (top.at == top.end || top.end[-1] == line_end)
		return;
	if (block->source->crlf && top.end[-1] != '\r')
		bytes_put(&parser->header.text, '\r');
	bytes_put(&parser->header.text, line_end);
}

static void take_first(const struct block *block, const struct top *top)
{
	struct table *const table = &block->source->parser->table;
	const struct options *const options = block->source->parser->options;

	*table =
		(struct table){ *top, block->source->input.name, block_line(block, top->first.at) };
	if (top->header)
		names_resolve(options, &top->names, table->file, table->first_line);
	for (const struct keydef *key = options->keys; key < options->keys + options->key_count;
	     key++)
		if (key->name && !top->header)
			die("%s: line %" PRIu64 ": there is no header with a column '%.*s'",
			    table->file, table->first_line, (int)key->name_length, key->name);
		else if (options->syntax && key->first_field >= top->dialect.cells)
			die("%s: line %" PRIu64 ": there is no column %zu, only %zu; if that is a "
			    "title, count it in --header=N; -t sets the separator",
			    table->file, table->first_line, key->first_field + 1,
			    top->dialect.cells);
	key_columns_start(options, &table->keys, top->dialect.cells, top->dialect.separator);
}

/* A later file may lack a header that was only inferred. */
static void match_first(const struct block *block, const struct top *top)
{
	const struct table *const table = &block->source->parser->table;
	const struct dialect *const first = &table->top.dialect;
	const char *const part = top->dialect.line_end != first->line_end ? "line end" :
				 top->dialect.separator != first->separator &&
						 (top->dialect.cells > 1 || first->cells > 1) ?
									    "separator" :
				 top->header && !names_equal(&top->names, &table->top.names) ?
									    "header" :
									    NULL;

	if (part)
		die("%s: line %" PRIu64 ": the %s differs from the first file's",
		    block->source->input.name, block_line(block, top->first.at), part);
}

/* Whether the text has a whole sample after the opening and the lines that are counted. */
static bool holds_sample(const struct options *options, struct opening opening, struct span text,
			 unsigned char line_end)
{
	if (opening.title_records)
		text.at = title_skip(options, &opening, text, line_end);
	return !opening.title_records && span_length(text) >= (size_t)2 * SAMPLE_BYTES &&
	       span_count(text, line_end) >
		       (span_length(text) > TOP_MAX_BYTES ? 1 : SAMPLE_MIN_RECORDS);
}

static struct opening opening_of(const struct source *source, struct span text)
{
	const struct options *const options = source->parser->options;

	if (!source->top_lines)
		return opening_find(options, text, source->line_end);
	return (struct opening){ { text.at, text.at },
				 text.at,
				 source->stated_separator,
				 options->header_lines - 1 - source->top_lines };
}

/* Takes what there is of a long title off the block. Returns whether there was any. */
static bool take_title(struct block *block, struct span text, bool marked)
{
	struct parser *const parser = block->source->parser;
	const struct table *const table = &parser->table;
	const struct options *const options = block->source->parser->options;
	struct source *const source = block->source;
	struct opening opening = opening_of(source, text);
	const size_t before = opening.title_records;

	if (block->last || !before || span_length(text) <= TOP_MAX_BYTES)
		return false;
	text.end = title_skip(options, &opening, (struct span){ opening.end, text.end },
			      source->line_end);
	if (opening.title_records == before)
		return false;
	if (!table->file) {
		keep_top(block, text, marked);
		parser->top_source = parser->top_source ? parser->top_source : source;
	}
	source->top_lines += before - opening.title_records;
	source->stated_separator = opening.separator;
	block->left.at = text.end;
	return true;
}

static bool take_top(struct block *block, struct span text, bool marked)
{
	struct parser *const parser = block->source->parser;
	const struct table *const table = &parser->table;
	const struct options *const options = block->source->parser->options;
	const bool whole = block->last || span_length(text) > RECORD_MAX_BYTES;
	const bool first = !table->file;
	const struct opening opening = opening_of(block->source, text);
	struct span records = { opening.end, text.end };
	struct top top;

	if (!whole && !holds_sample(options, opening, records, block->source->line_end))
		return false;
	records.end = whole ? records.end : span_after_last(records, block->source->line_end);
	top_choose(options, &top, &opening, records, block->source->line_end,
		   first ? NULL : &table->top, block->source->input.name);
	if (top.problem && !whole) {
		free(top.names.text.data);
		return false;
	}
	if (top.problem)
		die("%s: line %" PRIu64 ": %s", block->source->input.name,
		    block_line(block, top.first.at), top.problem);
	block->source->crlf = span_length(top.first) && top.first.end[-1] == '\r';
	if (first && (top.dialect.cells || !parser->header.text.used || parser->top_source))
		keep_top(block, (struct span){ text.at, top.rows }, marked && top.dialect.cells);
	if (first && top.dialect.cells) {
		take_first(block, &top);
	} else {
		if (top.dialect.cells)
			match_first(block, &top);
		free(top.names.text.data);
	}
	/* Without a header in the first file, a record that looks like one is only a row. */
	block->left.at = !top.dialect.cells		  ? text.end :
			 top.header && !table->top.header ? opening.end :
							    top.rows;
	return true;
}

bool table_start(struct block *block)
{
	const struct options *const options = block->source->parser->options;
	struct span text = block->left;
	const bool is_new = !block->source->top_lines;
	const bool marked = is_new && span_starts_with(text, BYTE_ORDER_MARK);

	if (!block->last && span_length(text) < (size_t)2 * SAMPLE_BYTES)
		return false;
	text.at += marked ? strlen(BYTE_ORDER_MARK) : 0;
	if (is_new) {
		refuse_other_bytes(block);
		block->source->line_end = line_end_of(options, text);
	}
	return !take_title(block, text, marked) && take_top(block, text, marked);
}

static bool wants_more(const struct table *table, uint64_t records)
{
	for (size_t i = 0; i < table->keys.count; i++)
		if (column_wants_more(&table->keys.columns[i], records))
			return true;
	return !table->file;
}

bool table_preview(const struct block *block)
{
	struct table *const table = &block->source->parser->table;
	const struct options *const options = block->source->parser->options;
	struct bytes cell = { 0 }, spare = { 0 };
	struct record record = { 0 };
	struct span left = block->left;
	bool more = table->previewed_records || wants_more(table, 0);

	/* Parsing will report a malformed record. */
	while (more && left.at < left.end &&
	       (more = record_read(&record, &left, &table->top.dialect))) {
		for (size_t k = 0; k < options->key_count; k++)
			for (size_t i = table->keys.starts[k];
			     i < table->keys.starts[k + 1] &&
			     table->keys.columns[i].index < record.count;
			     i++)
				column_preview(
					&table->keys.columns[i],
					record_cell(&record, table->keys.columns[i].index, &cell),
					&spare);
		more = ++table->previewed_records % PREVIEW_STEP_RECORDS ||
		       wants_more(table, table->previewed_records);
	}
	record_free(&record);
	free(cell.data);
	free(spare.data);
	return more;
}

static void explain(const struct table *table)
{
	const struct options *const options = table->keys.options;
	static const char *const quotings[] = { [NO_QUOTES] = "quotes are text",
						[QUOTES] = "cells may be quoted",
						[QUOTES_IF_NEEDED] = "quotes count where needed" };
	static const char *const reasons[] = { [HEADER_BY_OPTION] = "as --header says",
					       [HEADER_BY_NAMES] = "the first with the keys' names",
					       [HEADER_BY_CELLS] =
						       "which has text above numbers or dates" };
	char room[8];

	report_warning("separator: %s; %s", separator_name(table->top.dialect.separator, room),
		       quotings[table->top.dialect.quoting]);
	if (table->top.header)
		report_warning("header: line %" PRIu64 ", %s", table->first_line,
			       reasons[table->top.header]);
	else
		report_warning("header: none");
	for (size_t i = 0; i < table->keys.count; i++) {
		const struct column *const column = &table->keys.columns[i];
		const struct keydef *const key = column->key;

		report_warning("key %td: column %zu%s%.*s%s: %s%s (%s)", key - options->keys + 1,
			       column->index + 1, key->name ? " '" : "", (int)key->name_length,
			       key->name ? key->name : "", key->name ? "'" : "",
			       column_describe(column), key->flags & REVERSE ? ", reversed" : "",
			       column->inferred ? "by its cells" : "by the key's letters");
	}
}

unsigned char table_separator(const struct table *table)
{
	return table->top.dialect.separator == BLANKS ? ' ' :
							(unsigned char)table->top.dialect.separator;
}

size_t table_pad(const struct table *table, struct span *text)
{
	const size_t cells = table->top.dialect.cells;
	struct record record = { 0 };
	size_t count = record_parse(&record, *text, &table->top.dialect) ? record.count : cells;

	record_free(&record);
	while (text->at < text->end && text->end[-1] == '\r')
		text->end--;
	for (; count > cells && text->end[-1] == table_separator(table); count--)
		text->end--;
	return 1 + (table->top.dialect.separator == BLANKS ? 0 : cells - least(count, cells));
}

static void name_count_column(struct parser *parser)
{
	const struct table *const table = &parser->table;
	const bool has_cr = parser->header.text.used > 1 &&
			    parser->header.text.data[parser->header.text.used - 2] == '\r';

	parser->header.text.used -= 1U + has_cr;
	bytes_put(&parser->header.text, table_separator(table));
	bytes_add(&parser->header.text, "count\r", strlen("count") + has_cr);
	bytes_put(&parser->header.text, table->top.dialect.line_end);
}

void table_decide(struct parser *parser)
{
	const struct table *const table = &parser->table;

	if (parser->options->count && table->top.header)
		name_count_column(parser);
	key_columns_decide(&parser->table.keys);
	if (parser->options->debug && table->file)
		explain(table);
}
