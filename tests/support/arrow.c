/*
 * A column is drawn as a pool of values, and for each row a choice from it. Each batch then lays
 * its rows out anew, with garbage before them and under nulls, and perhaps with its own dictionary.
 */
#include "support/arrow.h"

#include "support/reference.h"
#include "support/test.h"

enum { VALUE_MAX_BYTES = 48, POOL_MAX = 400, SKIPPED_MAX = 11 };

/* A row that is null. */
#define NONE SIZE_MAX

enum layout { NOTHING, BITS, FIXED, OFFSETS, VIEWS };

struct kind {
	const char *format;
	enum layout layout;
	enum psort_type type;
	size_t bytes;	   /* of a value, or of an offset */
	size_t members[3]; /* of an interval */
};

/* clang-format off */
static const struct kind kinds[] = {
	{ "n", NOTHING, PSORT_UINT, 1 }, { "b", BITS, PSORT_UINT, 1 },
	{ "c", FIXED, PSORT_INT, 1 }, { "S", FIXED, PSORT_UINT, 2 }, { "i", FIXED, PSORT_INT, 4 },
	{ "L", FIXED, PSORT_UINT, 8 }, { "tsu:UTC", FIXED, PSORT_INT, 8 },
	{ "e", FIXED, PSORT_FLOAT, 2 }, { "f", FIXED, PSORT_FLOAT, 4 }, { "g", FIXED, PSORT_FLOAT, 8 },
	{ "d:9,2,32", FIXED, PSORT_INT, 4 }, { "d:38,-2", FIXED, PSORT_INT, 16 },
	{ "d:76,10,256", FIXED, PSORT_INT, 32 },
	{ "w:0", FIXED, PSORT_BYTES, 0 }, { "w:3", FIXED, PSORT_BYTES, 3 },
	{ "w:16", FIXED, PSORT_BYTES, 16 }, { "w:40", FIXED, PSORT_BYTES, 40 },
	{ "tiD", FIXED, PSORT_INT, 8, { 4, 4 } }, { "tin", FIXED, PSORT_INT, 16, { 4, 4, 8 } },
	{ "u", OFFSETS, PSORT_SLICE, 4 }, { "z", OFFSETS, PSORT_SLICE, 4 },
	{ "U", OFFSETS, PSORT_SLICE, 8 }, { "vu", VIEWS, PSORT_SLICE, 16 },
	{ "vz", VIEWS, PSORT_SLICE, 16 },
};
static const struct kind index_kinds[] = {
	{ "s", FIXED, PSORT_INT, 2 }, { "i", FIXED, PSORT_INT, 4 }, { "L", FIXED, PSORT_UINT, 8 },
};
/* clang-format on */

struct value {
	unsigned char bytes[VALUE_MAX_BYTES];
	size_t length;
};

struct column {
	const struct kind *kind;
	const struct kind *index_kind; /* NULL without a dictionary */
	unsigned flags;
	struct value pool[POOL_MAX];
	size_t pool_count;
	size_t *choices;
	struct ArrowArray *dictionary; /* the last batch's */
	size_t places[POOL_MAX + 1];   /* in that, of each value and then of a null */
};

struct maker {
	struct arrow_table *table;
	uint64_t state;
	struct column columns[ARROW_COLUMNS_MAX];
};

static size_t draw(struct maker *maker, size_t limit)
{
	return random_below(&maker->state, limit);
}

/* Of exactly its size, so that a sanitizer sees any read past its end. */
static void *garbage(struct maker *maker, size_t bytes)
{
	struct arrow_table *const table = maker->table;
	unsigned char *const block = malloc(bytes ? bytes : 1);

	if (!block)
		abort();
	for (size_t i = 0; i < bytes; i++)
		block[i] = (unsigned char)next_random(&maker->state);
	return table->blocks[table->block_count++] = block;
}

static void set_bit(uint8_t *bits, size_t i, bool set)
{
	bits[i / 8] = (uint8_t)((bits[i / 8] & ~(1U << i % 8)) | (unsigned)set << i % 8);
}

static void put_integer(unsigned char *to, size_t value, size_t bytes)
{
	const union {
		uint16_t two;
		uint32_t four;
	} two = { .two = (uint16_t)value }, four = { .four = (uint32_t)value };

	memcpy(to,
	       bytes == 2 ? (const void *)&two :
	       bytes == 4 ? (const void *)&four :
			    &(uint64_t){ value },
	       bytes);
}

static void release_array(struct ArrowArray *array)
{
	array->release = NULL;
}

static void release_schema(struct ArrowSchema *schema)
{
	schema->release = NULL;
}

/* The array has its bitmap, and room for three more buffers. */
static struct ArrowArray *new_array(struct maker *maker, const size_t *choices, size_t count)
{
	struct ArrowArray *const array = garbage(maker, sizeof *array);
	const size_t offset = draw(maker, SKIPPED_MAX);
	uint8_t *const valid = garbage(maker, (offset + count + 7) / 8);
	int64_t nulls = 0;

	for (size_t i = 0; i < count; i++) {
		set_bit(valid, offset + i, choices[i] != NONE);
		nulls += choices[i] == NONE;
	}
	*array = (struct ArrowArray){ (int64_t)count,
				      draw(maker, 3) ? nulls : -1,
				      (int64_t)offset,
				      1,
				      .buffers = garbage(maker, 4 * sizeof(void *)),
				      .release = release_array };
	array->buffers[0] = nulls || draw(maker, 2) ? valid : NULL;
	return array;
}

static void put_view(unsigned char *view, const struct value *value, size_t offset)
{
	put_integer(view, value->length, 4);
	memcpy(view + 4, value->bytes, value->length > 12 ? 4 : value->length);
	if (value->length > 12) {
		put_integer(view + 8, 0, 4);
		put_integer(view + 12, offset, 4);
	}
}

static struct ArrowArray *lay_out(struct maker *maker, const struct kind *kind,
				  const struct value *pool, const size_t *choices, size_t count)
{
	struct ArrowArray *const array = new_array(maker, choices, count);
	const size_t first = (size_t)array->offset, end = first + count + (kind->layout == OFFSETS);
	const size_t text_bytes = kind->layout > FIXED ? count * VALUE_MAX_BYTES : 0;
	unsigned char *const values =
		garbage(maker, kind->layout == BITS ? (end + 7) / 8 : end * kind->bytes);
	unsigned char *const text = garbage(maker, text_bytes), *const sizes = garbage(maker, 8);
	size_t used = 0;

	for (size_t i = 0; i < count; i++) {
		const struct value *const value = choices[i] == NONE ? NULL : &pool[choices[i]];
		const size_t at = (first + i) * kind->bytes;

		if (kind->layout == OFFSETS)
			put_integer(values + at, used, kind->bytes);
		if (value && kind->layout == BITS)
			set_bit(values, first + i, *value->bytes);
		if (value && kind->layout == FIXED)
			memcpy(values + at, value->bytes, kind->bytes);
		if (value && kind->layout == VIEWS)
			put_view(values + at, value, used);
		if (value && kind->layout > FIXED) {
			memcpy(text + used, value->bytes, value->length);
			used += value->length;
		}
	}
	if (kind->layout == OFFSETS)
		put_integer(values + (first + count) * kind->bytes, used, kind->bytes);
	put_integer(sizes, used, 8);
	memcpy((void *)(array->buffers + 1), (const void *[]){ values, text, sizes },
	       3 * sizeof(void *));
	array->n_buffers = kind->layout == NOTHING ? 0 :
			   kind->layout == VIEWS   ? 4 :
			   kind->layout == OFFSETS ? 3 :
						     2;
	return array;
}

/* A new dictionary has the pool and a null, turned round by some places. */
static struct ArrowArray *encode(struct maker *maker, struct column *column, const size_t *choices,
				 size_t count)
{
	static struct value indices[POOL_MAX + 1];
	const size_t entries = column->pool_count + 1, turn = draw(maker, entries);
	size_t *const own = garbage(maker, (count + entries) * sizeof *own);

	if (!column->dictionary || draw(maker, 2)) {
		for (size_t i = 0; i < entries; i++) {
			column->places[i] = (i + turn) % entries;
			own[column->places[i]] = i < column->pool_count ? i : NONE;
		}
		column->dictionary = lay_out(maker, column->kind, column->pool, own, entries);
	}
	for (size_t i = 0; i < entries; i++)
		put_integer(indices[i].bytes, i, column->index_kind->bytes);
	for (size_t i = 0; i < count; i++)
		own[i] = choices[i] != NONE ? column->places[choices[i]] :
			 draw(maker, 2)	    ? column->places[entries - 1] :
					      NONE;

	struct ArrowArray *const array = lay_out(maker, column->index_kind, indices, own, count);

	array->dictionary = column->dictionary;
	return array;
}

static void draw_column(struct maker *maker, struct column *column)
{
	static const unsigned char letters[] = { 0, 0xff, 0x7c, 0x80, 'a', 'A' };
	static const size_t pools[] = { 1, 3, 30, POOL_MAX }, nulls_in_100[] = { 0, 0, 5, 90 };
	const struct kind *const kind = column->kind = &kinds[draw(maker, COUNT(kinds))];
	const size_t nulls = kind->layout == NOTHING ? 100 : nulls_in_100[draw(maker, 4)],
		     shared = draw(maker, 40);

	column->index_kind = draw(maker, 3) ? NULL : &index_kinds[draw(maker, COUNT(index_kinds))];
	column->flags =
		(draw(maker, 2) ? PSORT_DESCENDING : 0) | (draw(maker, 2) ? PSORT_NULLS_FIRST : 0);
	if (kind->type == PSORT_FLOAT)
		column->flags |= PSORT_NAN_GREATEST * (unsigned)draw(maker, 4);
	if (kind->type > PSORT_FLOAT && !draw(maker, 4))
		column->flags |= PSORT_FOLD_CASE;
	column->pool_count = pools[draw(maker, COUNT(pools))];
	for (struct value *value = column->pool; value < column->pool + column->pool_count;
	     value++) {
		value->length = kind->layout > FIXED ? draw(maker, VALUE_MAX_BYTES) : kind->bytes;
		for (size_t i = 0; i < value->length; i++)
			value->bytes[i] =
				kind->layout == BITS ? (unsigned char)draw(maker, 2) :
				value->length > 8 && i != shared % value->length && draw(maker, 9) ?
						       'a' :
						       letters[draw(maker, COUNT(letters))];
	}
	column->choices = garbage(maker, (maker->table->rows + SKIPPED_MAX) * sizeof(size_t));
	for (size_t i = 0; i < maker->table->rows + SKIPPED_MAX; i++)
		column->choices[i] =
			draw(maker, 100) < nulls ? NONE : draw(maker, column->pool_count);
}

static int compare_values(const struct column *column, const struct value *a, const struct value *b)
{
	const struct kind *const kind = column->kind;
	const struct psort_slice slices[] = { { a->bytes, a->length }, { b->bytes, b->length } };
	struct psort_key key = { PSORT_SLICE, column->flags, 0, sizeof *slices };
	const struct psort_order order = { sizeof *a, &key, 1 };
	int sign = 0;

	if (kind->type > PSORT_FLOAT)
		return reference_compare(&slices[0], &slices[1], &order);
	key.type = kind->type;
	for (size_t i = 0; !sign && key.offset < kind->bytes; key.offset += key.length) {
		key.length = *kind->members ? kind->members[i++] : kind->bytes;
		sign = reference_compare(a->bytes, b->bytes, &order);
	}
	return sign;
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct maker *const maker = context;
	int sign = 0;

	for (size_t k = 0; k < maker->table->key_count && !sign; k++) {
		const struct column *const column = &maker->columns[maker->table->keys[k].column];
		const size_t x = column->choices[SKIPPED_MAX + *(const size_t *)a];
		const size_t y = column->choices[SKIPPED_MAX + *(const size_t *)b];

		sign = x == NONE || y == NONE ?
			       ((x == NONE) - (y == NONE)) *
				       (column->flags & PSORT_NULLS_FIRST ? -1 : 1) :
			       compare_values(column, &column->pool[x], &column->pool[y]);
	}
	return sign;
}

static struct ArrowSchema *new_schema(struct maker *maker, const char *format,
				      struct ArrowSchema *dictionary)
{
	struct ArrowSchema *const schema = garbage(maker, sizeof *schema);

	*schema =
		(struct ArrowSchema){ format, .dictionary = dictionary, .release = release_schema };
	return schema;
}

/* The children start before the batch's rows, by its offset. A row that is null in it is null in
 * each. */
static void add_batch(struct maker *maker, size_t first, size_t count, bool is_struct)
{
	struct arrow_table *const table = maker->table;
	size_t *const nulls = garbage(maker, count * sizeof *nulls);
	const bool has_nulls = is_struct && !draw(maker, 4);

	for (size_t i = 0; i < count; i++)
		nulls[i] = has_nulls && !draw(maker, 9) ? NONE : 0;

	struct ArrowArray *const batch = new_array(maker, nulls, count);
	const size_t skipped = is_struct ? (size_t)batch->offset : 0;

	batch->n_children = (int64_t)table->key_count;
	batch->children = garbage(maker, table->key_count * sizeof(void *));
	for (size_t k = 0; k < table->key_count; k++) {
		struct column *const column = &maker->columns[k];
		size_t *const choices = column->choices + SKIPPED_MAX + first;

		batch->children[k] =
			column->index_kind ?
				encode(maker, column, choices - skipped, skipped + count) :
				lay_out(maker, column->kind, column->pool, choices - skipped,
					skipped + count);
		for (size_t i = 0; i < count; i++)
			choices[i] |= nulls[i];
	}
	table->batches[table->batch_count++] = is_struct ? *batch : **batch->children;
}

struct arrow_table *arrow_table_new(uint64_t seed, size_t rows)
{
	struct arrow_table *const table = allocate(1, sizeof *table);
	struct maker *const maker = allocate(1, sizeof *maker);
	size_t *const positions = allocate(rows, sizeof *positions);

	maker->table = table;
	maker->state = seed;
	table->rows = rows;
	table->blocks =
		allocate((size_t)(ARROW_BATCHES_MAX + 1) * ARROW_COLUMNS_MAX * 20, sizeof(void *));
	table->key_count = 1 + draw(maker, ARROW_COLUMNS_MAX);
	table->schema = new_schema(maker, "+s", NULL);
	table->schema->n_children = (int64_t)table->key_count;
	table->schema->children = garbage(maker, table->key_count * sizeof(void *));
	for (size_t k = 0; k < table->key_count; k++) {
		struct column *const column = &maker->columns[k];

		draw_column(maker, column);

		struct ArrowSchema *const values = new_schema(maker, column->kind->format, NULL);

		table->schema->children[k] =
			column->index_kind ? new_schema(maker, column->index_kind->format, values) :
					     values;
		table->keys[table->key_count - 1 - k] =
			(struct psort_arrow_key){ k, column->flags };
	}

	const bool is_struct = table->key_count > 1 || draw(maker, 2);

	table->schema = is_struct ? table->schema : *table->schema->children;
	for (size_t left = draw(maker, 2) ? 1 : 1 + draw(maker, ARROW_BATCHES_MAX), first = 0; left;
	     left--) {
		const size_t count =
			left == 1 ? rows - first :
				    draw(maker, 1 + (rows - first) / (draw(maker, 3) ? left : 1));

		add_batch(maker, first, count, is_struct);
		first += count;
	}
	for (size_t i = 0; i < rows; i++)
		positions[i] = i;
	table->expected =
		reference_sort(positions, rows,
			       &(struct psort_order){ sizeof *positions, .compare = compare_rows,
						      .context = maker });
	free(positions);
	free(maker);
	return table;
}

void arrow_table_free(struct arrow_table *table)
{
	for (size_t i = 0; i < table->block_count; i++)
		free(table->blocks[i]);
	free((void *)table->blocks);
	free(table->expected);
	free(table);
}
