/*
 * A key is its cells' bytes, one after another. The first byte of each says what follows, and is
 * the same in both directions, so that misfits and missing cells always go last.
 *
 * The cells that a record lacks at its end count as missing. To spend no bytes on them, a key of
 * several columns drops all missing cells at its end, and closes with a byte above all others.
 *
 * In a locale, a text is a zero, its direction, its length and itself. No other
 * byte of a key is zero.
 */
#include "tables/key.h"

#include "keys/fields.h"

#include <psort/order.h>

enum { LAST_RESORT_END = 1, LAST_RESORT_CELL };

static size_t last_column(const struct options *options, const struct keydef *key, size_t width)
{
	if (!options->syntax || key->flags & (ANY_NUMBER | MONTH | DATE))
		return key->first_field;
	return greatest(key->first_field, least(key->last_field, width - 1));
}

void key_columns_start(const struct options *options, struct key_columns *all, size_t width,
		       int separator)
{
	*all = (struct key_columns){ .options = options,
				     .starts = resize(NULL, options->key_count + 1, sizeof(size_t)),
				     .width = width,
				     .spelled =
					     memset(resize(NULL, width, sizeof(bool)), 0, width) };
	for (size_t k = 0; k < options->key_count; k++) {
		const struct keydef *const key = &options->keys[k];
		const size_t more = last_column(options, key, width) - key->first_field + 1;

		all->starts[k] = all->count;
		all->columns = resize(all->columns, all->count + more, sizeof *all->columns);
		for (size_t i = 0; i < more; i++)
			column_start(options, &all->columns[all->count++], key,
				     key->first_field + i, separator);
	}
	all->starts[options->key_count] = all->count;
}

void key_columns_decide(struct key_columns *all)
{
	for (size_t i = 0; i < all->count; i++) {
		struct column *const column = &all->columns[i];
		const struct keydef *const key = column->key;

		column_decide(column);
		if (column->kind == TEXTS && !(key->flags & ~(unsigned)(REVERSE | TEXT)) &&
		    !key->skipped && !key->kept)
			all->spelled[column->index] = true;
	}
}

void key_columns_free(struct key_columns *all)
{
	free(all->columns);
	free(all->starts);
	free(all->spelled);
}

static inline void put_text(struct key_maker *maker, struct span text, unsigned flags)
{
	struct bytes *const keys = maker->keys;

	if (!is_collated(flags)) {
		encode(keys, text, flags);
		return;
	}
	bytes_put(keys, 0);
	bytes_put(keys, !!(flags & REVERSE));
	bytes_add(keys, &(size_t){ 0 }, sizeof(size_t));

	const size_t start = keys->used;

	add_filtered(keys, text, flags);
	memcpy(keys->data + start - sizeof(size_t), &(size_t){ keys->used - start },
	       sizeof(size_t));
}

static struct psort_slice take_text(struct span *key)
{
	struct psort_slice text = { key->at + 2 + sizeof(size_t) };

	memcpy(&text.length, key->at + 2, sizeof text.length);
	key->at += 2 + sizeof(size_t) + text.length;
	return text;
}

int key_compare(struct span a, struct span b)
{
	int sign = 0;

	while (!sign && a.at < a.end && b.at < b.end) {
		if (*a.at || *b.at) {
			sign = *a.at++ - *b.at++;
			continue;
		}

		const struct psort_key key = { PSORT_SLICE,
					       PSORT_COLLATE | (a.at[1] ? PSORT_DESCENDING : 0), 0,
					       sizeof(struct psort_slice) };
		const struct psort_slice x = take_text(&a), y = take_text(&b);

		if (x.length != y.length || memcmp(x.data, y.data, x.length) != 0)
			sign = psort_compare(&x, &y, &(struct psort_order){ sizeof x, &key, 1 });
	}
	return sign;
}

/* These return false for a missing cell, and then write nothing. */
static bool put_text_cell(struct key_maker *maker, const struct column *column, struct span cell)
{
	if (cell.at == cell.end)
		return false;
	bytes_put(maker->keys, skip_blanks(cell) < cell.end ? HAS_TEXT : OTHER_TEXT);
	put_text(maker, cell, column->key->flags);
	return true;
}

static bool put_value_cell(struct key_maker *maker, struct column *column, struct span cell)
{
	const unsigned reverse = column->key->flags & REVERSE;
	const size_t first = maker->keys->used;
	const struct span value = trim_blanks(cell);
	const enum clue clue = column_read(column, maker->keys, value);

	if (clue == MISFIT && is_missing(value))
		return false;
	if (clue == MISFIT) {
		bytes_put(maker->keys, OTHER_TEXT);
		encode(maker->keys, value, reverse);
	} else if (reverse) {
		reverse_bytes(maker->keys, first);
	}
	if (maker->surpluses)
		maker->surpluses[column->key - column->options->keys] += clue == MISFIT ? -1 : 1;
	if (clue != NO_CLUE &&
	    maker->block < atomic_load_explicit(&column->first[clue].block, memory_order_relaxed))
		maker->note(maker, column, clue, value);
	return true;
}

static struct span cell_of(struct key_maker *maker, const struct record *record,
			   const struct column *column)
{
	const struct span cell = record_cell(record, column->index, &maker->cell);
	const struct keydef *const key = column->key;

	return key->skipped || key->kept || key->flags & SKIP_BLANKS ? column_part(column, cell) :
								       cell;
}

/* Puts the cells of a key by their kinds, or else as text. */
static void put_key(struct key_maker *maker, const struct record *record, size_t k, bool as_text)
{
	struct column *const first = &maker->all->columns[maker->all->starts[k]];
	const struct column *const end = &maker->all->columns[maker->all->starts[k + 1]];
	struct bytes *const keys = maker->keys;
	const size_t start = keys->used;
	size_t filled = start;

	for (struct column *column = first; column < end && column->index < record->count;
	     column++) {
		const struct span cell = cell_of(maker, record, column);

		if (as_text || column->kind == TEXTS ? put_text_cell(maker, column, cell) :
						       put_value_cell(maker, column, cell))
			filled = keys->used;
		else
			bytes_put(keys, MISSING);
	}
	keys->used = filled;
	if (end - first > 1 || filled == start)
		bytes_put(keys, NO_MORE_CELLS);
}

/* The last resort is the cells too, so that neither quotes nor separators change the order. */
static void put_last_resort(struct key_maker *maker, const struct record *record)
{
	const unsigned reverse = maker->all->options->flags & REVERSE;
	/* Where bytes alone decide, in ascending order, the shorter key is first by itself. */
	const bool marked = reverse || alphabet.collates;
	size_t count = record->count;

	while (count && !span_length(record->cells[count - 1].text))
		count--;
	for (size_t i = 0; i < count; i++) {
		if (i < maker->all->width && maker->all->spelled[i])
			continue;
		if (marked)
			bytes_put(maker->keys, reverse ? 256 - LAST_RESORT_CELL : LAST_RESORT_CELL);
		put_text(maker, record_cell(record, i, &maker->cell), reverse);
	}
	if (marked)
		bytes_put(maker->keys, reverse ? 256 - LAST_RESORT_END : LAST_RESORT_END);
}

void key_make(struct key_maker *maker, const struct record *record)
{
	const struct options *const options = maker->all->options;
	const struct key_columns *const all = maker->all;

	for (size_t k = 0; k < options->key_count; k++) {
		const struct column *const first = &all->columns[all->starts[k]];

		if (first->kind == SORT_FIELDS)
			put_text(maker, key_in_line(record->text, first->key, first->separator),
				 first->key->flags);
		else
			put_key(maker, record, k, false);
	}
	/* Nobody asked for 007 to be 7, so -u must not drop one for the other. */
	for (size_t k = 0; options->unique && k < options->key_count; k++) {
		const struct column *const first = &all->columns[all->starts[k]];

		if (first->inferred &&
		    (first->kind != TEXTS || all->starts[k + 1] > all->starts[k] + 1))
			put_key(maker, record, k, true);
	}
	if (!options->stable)
		put_last_resort(maker, record);
	bytes_free(&maker->cell);
}

bool column_collates(const struct column *column)
{
	return (column->kind == TEXTS || column->kind == SORT_FIELDS) &&
	       is_collated(column->key->flags);
}

void key_make_part(struct key_maker *maker, const struct record *record, struct column *column,
		   bool is_text)
{
	const struct key_columns *const all = maker->all;
	size_t first = 0;

	while (!column && first < all->width && all->spelled[first])
		first++;

	const struct span cell = !column ?
					 record_cell(record, first, &maker->cell) :
				 column->kind == SORT_FIELDS ?
					 key_in_line(record->text, column->key, column->separator) :
					 cell_of(maker, record, column);

	if (is_text || !column)
		add_filtered(maker->keys, cell, column ? column->key->flags : 0);
	else if (column_collates(column))
		bytes_put(maker->keys, column->kind == SORT_FIELDS || skip_blanks(cell) < cell.end ?
					       HAS_TEXT :
				       cell.at < cell.end ? OTHER_TEXT :
							    MISSING);
	else if (column->kind == SORT_FIELDS)
		put_text(maker, cell, column->key->flags);
	else if (!(column->kind == TEXTS ? put_text_cell(maker, column, cell) :
					   put_value_cell(maker, column, cell)))
		bytes_put(maker->keys, MISSING);
	bytes_free(&maker->cell);
}
