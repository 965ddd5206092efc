/*
 * The format of tables. Keys are made of the values of cells, and records are written as they came.
 */
#include "formats/table_order.h"
#include "formats/table_start.h"

/* With quotes, so many records are parsed at a time. */
enum { QUOTED_ROWS = 1024 };

static void describe(struct parser *parser, struct psort_order *order)
{
	table_decide(parser);
	order_table(parser, order);
}

static const unsigned char *cut(struct block *block)
{
	const struct table *const table = &block->source->parser->table;
	const struct span text = block->left;

	if (block->last && span_length(text) && text.end[-1] != block->source->line_end) {
		if (block->source->crlf && text.end[-1] != '\r')
			bytes_put(&block->text, '\r');
		bytes_put(&block->text, block->source->line_end);
		block->left.end = block->text.data + block->text.used;
	}
	if (block->last)
		return block->left.end;

	const unsigned char *const end = records_end(text, &table->top.dialect);

	/* Parsing will find what is wrong. */
	return end == text.at && span_length(text) > RECORD_MAX_BYTES ? text.end : end;
}

static void add_row(struct block *block, struct span text)
{
	block->rows.used = block->count++ * sizeof(struct psort_slice);
	bytes_add(&block->rows, &(struct psort_slice){ text.at, span_length(text) },
		  sizeof(struct psort_slice));
}

/* Only a quote can make a record more than a line. */
static void split_quoted(struct block *block)
{
	const struct table *const table = &block->source->parser->table;
	struct record record = { 0 };

	while (block->left.at < block->left.end && block->count < QUOTED_ROWS && !*block->problem) {
		if (!record_read(&record, &block->left, &table->top.dialect))
			block_refuse(block, record.problem_at, "%s", record.problem);
		else if (record.text.end == block->left.end)
			block_refuse(block, record.text.at, "a record is over %d MiB long",
				     RECORD_MAX_BYTES >> 20);
		else
			add_row(block, record.text);
	}
	record_free(&record);
	block->parsed = block->left.at == block->left.end;
}

/* In a table of one column, an empty line is a row with an empty cell. */
static void drop_empty_lines(struct block *block)
{
	const struct table *const table = &block->source->parser->table;
	struct psort_slice *const rows = (void *)block->rows.data;
	const int separator = table->top.dialect.separator;
	size_t kept = 0;

	for (size_t i = 0; i < block->count; i++) {
		const struct span line = line_of(&rows[i]);
		const unsigned char *at = line.at;

		while (at < line.end && *at != separator && (alphabet.blank[*at] || *at == '\r'))
			at++;
		rows[kept] = rows[i];
		kept += at < line.end || table->top.dialect.cells == 1;
	}
	block->count = kept;
}

static void parse(struct block *block)
{
	const struct table *const table = &block->source->parser->table;
	enum { LOOKED_AT_BYTES = 32 << 10 };
	const size_t bytes = table->keys.options->key_count * sizeof(int64_t);
	struct span plain = { block->left.at,
			      block->left.at + least(span_length(block->left), LOOKED_AT_BYTES) };

	if (!block->surpluses.used) {
		memset(bytes_room(&block->surpluses, bytes), 0, bytes);
		block->surpluses.used = bytes;
	}
	if (table->top.dialect.quoting != NO_QUOTES)
		plain.end = span_find(plain, '"');
	plain.end = span_after_last(plain, block->source->line_end);
	block->count = 0;
	if (plain.at < plain.end)
		block_split(block, plain.end);
	else
		split_quoted(block);
	block->parsed |= *block->problem != '\0';
	drop_empty_lines(block);
	table_check_in(block);
}

static void leave(struct block *block)
{
	const int64_t *const surpluses = (const void *)block->surpluses.data;

	table_check_in(NULL);
	if (!block->surpluses.used)
		return;

	const struct key_columns *const keys = &block->source->parser->table.keys;

	for (size_t k = 0; keys->count && k < keys->options->key_count; k++)
		keys->columns[keys->starts[k]].surplus += surpluses[k];
	block->surpluses.used = 0;
}

static const char *finish(const struct parser *parser)
{
	const struct table *const table = &parser->table;

	for (size_t i = 0; i < table->keys.count; i++)
		column_judge(&table->keys.columns[i]);
	return "";
}

const struct format table_format = { .describe = describe,
				     .start = table_start,
				     .preview = table_preview,
				     .cut = cut,
				     .parse = parse,
				     .leave = leave,
				     .finish = finish };
