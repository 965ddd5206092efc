/* The format of tables. Keys are made of the values of cells, and records are written as they came.
 */
#include "cli/options.h"
#include "formats/table_start.h"
#include "keys/collate.h"

#include <inttypes.h>
#include <stdlib.h>

static size_t row_size(void)
{
	return alphabet.collates ? sizeof(struct collated_row) : sizeof(struct line_row);
}

static struct span ties_of(const struct collated_row *row)
{
	return (struct span){ row->ties.data,
			      (const unsigned char *)row->ties.data + row->ties.length };
}

static int compare_ties(const void *a, const void *b, void *context)
{
	(void)context;
	return table_ties_compare(ties_of(a), ties_of(b));
}

static void describe(struct row_layout *layout)
{
	layout->order.row_size = row_size();
	layout->keys[layout->order.key_count++] =
		(struct psort_key)PSORT_KEY(struct line_row, key, 0);
	layout->carried[layout->carried_count++] =
		(struct psort_key)PSORT_KEY(struct line_row, line, 0);
	if (alphabet.collates) {
		layout->order.compare = compare_ties;
		layout->carried[layout->carried_count++] =
			(struct psort_key)PSORT_KEY(struct collated_row, ties, 0);
	}
}

static const unsigned char *cut(struct block *block)
{
	const struct span text = block->left;

	if (block->last && span_length(text) && text.end[-1] != block->source->line_end) {
		if (block->source->crlf && text.end[-1] != '\r')
			bytes_put(&block->text, '\r');
		bytes_put(&block->text, block->source->line_end);
		block->left.end = block->text.data + block->text.used;
	}
	if (block->last)
		return block->left.end;

	const unsigned char *const end = records_end(text, &table.top.dialect);

	/* Parsing will find what is wrong. */
	return end == text.at && span_length(text) > RECORD_MAX_BYTES ? text.end : end;
}

struct parser {
	struct key_maker maker;
	const struct block *block;
	struct batch *batch;
	struct record record;
};

static void note(struct key_maker *maker, struct column *column, enum clue clue, struct span cell)
{
	const struct parser *const parser = (const struct parser *)maker;

	column_note(column, clue, cell, maker->block, parser->block->source->input.name,
		    block_line(parser->block, parser->record.text.at));
}

/* With -t alone, a separator in the last column is as good as one that is quoted. */
static bool has_too_many_cells(const struct parser *parser)
{
	const struct record *const record = &parser->record;
	const size_t cells = table.top.dialect.cells;

	if (record->count <= cells || (!options.syntax && options.separator >= 0))
		return false;

	const size_t filled = record_filled(record);

	if (filled <= cells && (!filled || record->count <= table.top.cells_max))
		return false;
	block_refuse(parser->block, parser->batch, record->text.at,
		     "there are %zu cells, but line %" PRIu64 " has %zu; %s quote the cells that "
		     "hold a separator, such as a decimal comma",
		     record->count, table.first_line, cells,
		     filled > cells ? "if that is a title, count it in --header=N; else" :
				      "remove the last separator, or");
	return true;
}

static void add_record(struct parser *parser)
{
	struct batch *const batch = parser->batch;
	const struct span text = parser->record.text;
	const size_t start = batch->keys.used, end = key_make(&parser->maker, &parser->record);
	const struct collated_row row = { { text.at, span_length(text) },
					  { NULL, end - start },
					  { NULL, batch->keys.used - end } };
	const size_t bytes = span_length(text) + batch->keys.used - start;

	if (alphabet.collates)
		batch_add(batch, &row, sizeof row, bytes);
	else
		batch_add(batch, &row, sizeof(struct line_row), bytes);
}

static void parse(struct block *block, struct batch *batch, size_t bytes)
{
	const struct dialect *const dialect = &table.top.dialect;
	int64_t *const surpluses = resize(NULL, options.key_count, sizeof *surpluses);
	struct parser parser = { { &table.keys, &batch->keys, &batch->scratch, note, block->rank,
				   memset(surpluses, 0, options.key_count * sizeof *surpluses) },
				 block,
				 batch };
	struct record *const record = &parser.record;

	while (span_length(block->left) && !*batch->problem && batch->rows.used < bytes &&
	       batch->keys.used < bytes) {
		if (!record_read(record, &block->left, dialect))
			block_refuse(block, batch, record->problem_at, "%s", record->problem);
		else if (record->text.end == block->left.end)
			block_refuse(block, batch, record->text.at, "a record is over %d MiB long",
				     RECORD_MAX_BYTES >> 20);
		/* In a table of one column, an empty line is a row with an empty cell. */
		else if ((dialect->cells == 1 || !record_is_empty_line(record)) &&
			 !has_too_many_cells(&parser))
			add_record(&parser);
	}
	for (size_t k = 0; batch->count && k < options.key_count; k++)
		table.keys.columns[table.keys.starts[k]].surplus += surpluses[k];
	batch_link_keys(batch, row_size(), offsetof(struct line_row, key));
	block->parsed = !span_length(block->left) || *batch->problem;
	free(record->cells);
	free(surpluses);
}

static size_t print(const void *rows, size_t count, struct bytes *text, size_t bytes)
{
	return print_lines(rows, row_size(), count, table.top.dialect.line_end, false, text, bytes);
}

static const char *finish(void)
{
	for (size_t i = 0; i < table.keys.count; i++)
		column_judge(&table.keys.columns[i]);
	return "";
}

const struct format table_format = { .describe = describe,
				     .start = table_start,
				     .preview = table_preview,
				     .decide = table_decide,
				     .cut = cut,
				     .parse = parse,
				     .print = print,
				     .finish = finish };
