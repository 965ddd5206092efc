/*
 * A record's key is one computed key (tables/key.c).
 *
 * In a locale, each text must be a key of its own for the library to collate. A table may have any
 * number of columns, so only the first few become keys. A comparator settles the rest.
 */
#include "formats/table_order.h"

#include "formats/table_start.h"
#include "tables/usual.h"

#include <inttypes.h>
#include <stdlib.h>

enum { KEYED_MAX_COLUMNS = 6, STACK_CELLS = 32, STACK_KEY_BYTES = 256 };

static _Thread_local struct block *block_in_hand;

void table_check_in(struct block *block)
{
	block_in_hand = block;
}

struct checker {
	struct key_maker maker;
	struct block *block;
	const struct record *record;
};

static void note(struct key_maker *maker, struct column *column, enum clue clue, struct span cell)
{
	const struct checker *const checker = (const struct checker *)maker;

	column_note(column, clue, cell, maker->block, checker->block->source->input.name,
		    block_line(checker->block, checker->record->text.at));
}

/* With -t alone, a separator in the last column is as good as one that is quoted. */
static void check_cells(struct block *block, const struct record *record)
{
	const struct table *const table = &block->source->parser->table;
	const struct options *const options = block->source->parser->options;
	const size_t cells = table->top.dialect.cells, filled = record_filled(record);

	if ((!options->syntax && options->separator >= 0) ||
	    (filled <= cells && (!filled || record->count <= table->top.cells_max)))
		return;
	block_refuse(block, record->text.at,
		     "there are %zu cells, but line %" PRIu64 " has %zu; %s quote the cells that "
		     "hold a separator, such as a decimal comma",
		     record->count, table->first_line, cells,
		     filled > cells ? "if that is a title, count it in --header=N; else" :
				      "remove the last separator, or");
}

/* The block that the record lies in, if it has yet to be checked. */
static struct block *block_to_check(struct span text)
{
	struct block *const block = block_in_hand;

	return block && (uintptr_t)text.at >= (uintptr_t)block->checked &&
			       (uintptr_t)text.at < (uintptr_t)block->left.end ?
		       block :
		       NULL;
}

static void make_key(const struct table *table, struct bytes *key, const void *row)
{
	struct cell cells[STACK_CELLS];
	struct record record = record_in(cells, STACK_CELLS);
	struct block *const block = block_to_check(line_of(row));
	struct checker checker = { { &table->keys, key, .block = UINT64_MAX }, block, &record };
	const bool is_good = record_parse(&record, line_of(row), &table->top.dialect);

	if (block) {
		block->checked = line_of(row).end + 1;
		checker.maker.note = note;
		checker.maker.block = block->rank;
		checker.maker.surpluses = (int64_t *)(void *)block->surpluses.data;
		if (!is_good)
			block_refuse(block, record.problem_at, "%s", record.problem);
		else if (record.count > table->top.dialect.cells)
			check_cells(block, &record);
	}
	if (is_good)
		key_make(&checker.maker, &record);
	record_free(&record);
}

static ptrdiff_t write_key(void *key, size_t room, const void *row, void *context)
{
	struct bytes bytes = bytes_in(key, room);

	make_key(context, &bytes, row);
	return bytes_return(&bytes, key, room);
}

static ptrdiff_t write_usual_key(void *key, size_t room, const void *row, void *context)
{
	const struct table *const table = context;
	struct block *const block = block_to_check(line_of(row));
	const size_t length = usual_key(key, room, line_of(row), &table->keys, &table->top.dialect,
					block ? block->rank : UINT64_MAX,
					block ? (int64_t *)(void *)block->surpluses.data : NULL);

	if (!length)
		return write_key(key, room, row, context);
	if (block)
		block->checked = line_of(row).end + 1;
	return (ptrdiff_t)length;
}

/* In a locale: the bytes before a column's text, or that text. */
struct part {
	struct psort_computed how;
	const struct table *table;
	struct column *column; /* or NULL, for the first cell of the last resort */
	bool is_text;
};

static ptrdiff_t write_part(void *key, size_t room, const void *row, void *context)
{
	const struct part *const part = context;
	const struct table *const table = part->table;
	struct cell cells[STACK_CELLS];
	struct record record = record_in(cells, STACK_CELLS);
	struct bytes bytes = bytes_in(key, room);
	struct key_maker maker = { &table->keys, &bytes, .block = UINT64_MAX };

	if (block_to_check(line_of(row))) {
		make_key(table, &bytes, row);
		bytes.used = 0;
	}
	if (record_parse(&record, line_of(row), &table->top.dialect))
		key_make_part(&maker, &record, part->column, part->is_text);
	record_free(&record);
	return bytes_return(&bytes, key, room);
}

static int compare_records(const void *a, const void *b, void *context)
{
	unsigned char room[2][STACK_KEY_BYTES];
	struct bytes first = bytes_in(room[0], sizeof room[0]),
		     second = bytes_in(room[1], sizeof room[1]);

	make_key(context, &first, a);
	make_key(context, &second, b);

	const int sign = key_compare(bytes_from(&first, 0), bytes_from(&second, 0));

	bytes_free(&first);
	bytes_free(&second);
	return sign;
}

static void add_part(struct parser *parser, struct psort_order *order, struct column *column,
		     bool is_text)
{
	const unsigned flags = column ? column->key->flags : parser->options->flags;
	struct part *const part = (struct part *)parser->key_contexts + order->key_count;

	*part = (struct part){ { write_part, part }, &parser->table, column, is_text };
	parser->keys[order->key_count++] = psort_computed_key(
		&part->how, is_text ? PSORT_COLLATE | (flags & REVERSE ? PSORT_DESCENDING : 0) : 0);
}

void order_table(struct parser *parser, struct psort_order *order)
{
	enum { PARTS_MAX = 2 * KEYED_MAX_COLUMNS + 1 };
	const struct options *const options = parser->options;
	struct table *const table = &parser->table;
	struct part *const parts = resize(NULL, PARTS_MAX, sizeof *parts);
	const size_t count = table->keys.count;

	parser->key_contexts = parts;
	parser->keys = resize(NULL, PARTS_MAX, sizeof *parser->keys);
	parts->how = (struct psort_computed){
		usual_serves(&table->keys, &table->top.dialect) ? write_usual_key : write_key, table
	};
	*parser->keys = psort_computed_key(&parts->how, 0);
	*order = (struct psort_order){ sizeof(struct psort_slice), parser->keys, 1 };
	if (!alphabet.collates || !count)
		return;
	order->key_count = 0;
	for (size_t i = 0; i < least(count, KEYED_MAX_COLUMNS); i++) {
		add_part(parser, order, &table->keys.columns[i], false);
		if (column_collates(&table->keys.columns[i]))
			add_part(parser, order, &table->keys.columns[i], true);
	}
	if (count <= KEYED_MAX_COLUMNS && !options->stable)
		add_part(parser, order, NULL, true);
	if (count > KEYED_MAX_COLUMNS || !options->stable || options->unique) {
		order->compare = compare_records;
		order->context = table;
	}
}
