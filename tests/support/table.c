/*
 * Keys are drawn to collide: each column has a pool of values, which share a prefix and use few
 * letters, among them those that codecs, terminators and case folding treat specially.
 */
#include "support/table.h"

#include "support/reference.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdlib.h>

#define PICK(state, ...)   \
	((const size_t[]){ \
		__VA_ARGS__ })[random_below(state, COUNT(((const size_t[]){ __VA_ARGS__ })))]

enum { TEXT_MAX = 400, TABLE_BYTES_MAX = 8 << 20 };

struct column {
	uint64_t seed;
	size_t values;
	size_t letters;
	size_t prefix;
	size_t tail_max;
	uint64_t number_mask;
};

/* Each text has a block of its own, so that a sanitizer sees any read past its end. */
static void *own_block(struct table *table, size_t bytes)
{
	void *const block = malloc(bytes ? bytes : 1);

	if (!block)
		abort();
	return table->blocks[table->block_count++] = block;
}

/* The types that a row may hold, with the numbers first. */
static const enum psort_type row_types[] = { PSORT_UINT,  PSORT_INT,	    PSORT_FLOAT,
					     PSORT_BYTES, PSORT_CHAR_ARRAY, PSORT_CHAR_POINTER,
					     PSORT_SLICE, PSORT_RECORD };
enum { NUMBER_TYPES = 3 };

static size_t draw_length(uint64_t *state, enum psort_type type)
{
	if (type == PSORT_UINT || type == PSORT_INT)
		return PICK(state, 1, 2, 4, 4, 8, 8, 16);
	if (type == PSORT_FLOAT)
		return PICK(state, 2, 4, 4, 8, 8);
	if (type == PSORT_BYTES || type == PSORT_CHAR_ARRAY)
		return PICK(state, 1, 3, 7, 8, 9, 16, 27, 28, 70);
	if (type == PSORT_CHAR_POINTER)
		return sizeof(char *);
	return type == PSORT_SLICE ? sizeof(struct psort_slice) : sizeof(struct psort_record);
}

static int compare_byte(const void *a, const void *b, void *context)
{
	const struct table *const table = context;
	const unsigned char *x = a, *y = b;

	if (table->order.flags & PSORT_ROWS_ARE_POINTERS) {
		memcpy(&x, a, sizeof x);
		memcpy(&y, b, sizeof y);
	}
	return x[table->compared_at] - y[table->compared_at];
}

static void draw_order(struct table *table, uint64_t *state, bool may_have_comparator)
{
	struct psort_order *const order = &table->order;
	const bool comparator = may_have_comparator && !random_below(state, 4);
	const bool only_numbers = !random_below(state, 5), packed = !random_below(state, 3);
	size_t size = 0;

	order->keys = table->keys;
	order->key_count = comparator ? PICK(state, 0, 0, 1, 2) :
					PICK(state, 1, 1, 1, 1, 2, 2, 3, TABLE_KEYS_MAX);
	for (struct psort_key *key = table->keys; key < table->keys + order->key_count; key++) {
		key->type = row_types[random_below(state,
						   only_numbers ? NUMBER_TYPES : COUNT(row_types))];
		key->flags = random_below(state, 3) ? 0 : PSORT_DESCENDING;
		if (key->type > PSORT_FLOAT && !random_below(state, 4))
			key->flags |= PSORT_FOLD_CASE;
		if (key->type == PSORT_FLOAT && random_below(state, 2))
			key->flags |= PSORT_NULLS_FIRST * (unsigned)random_below(state, 8);
		if (key->type == PSORT_CHAR_POINTER && !random_below(state, 3))
			key->flags |= PSORT_NULLS_FIRST;
		key->offset = size + (packed ? 0 : random_below(state, 6));
		key->length = draw_length(state, key->type);
		size = key->offset + key->length;
	}
	if (comparator) {
		order->compare = compare_byte;
		order->context = table;
		table->compared_at = size++;
	}

	const size_t padding = packed ? 0 : PICK(state, 1, 2, 4, 4, 11, 40, 300, 600, 70000);

	table->struct_size = size + (padding * table->count <= TABLE_BYTES_MAX ? padding : 3);
	order->flags = random_below(state, 5) ? 0 : PSORT_ROWS_ARE_POINTERS;
	order->row_size = order->flags ? sizeof(void *) : table->struct_size;
}

static struct column draw_column(uint64_t *state)
{
	struct column column = { .seed = next_random(state) };

	column.values = PICK(state, 1, 2, 5, 40, 1000, SIZE_MAX, SIZE_MAX, SIZE_MAX);
	column.letters = PICK(state, 1, 2, 4, 16, 256);
	column.prefix = PICK(state, 0, 0, 0, 3, 8, 19, 26, 200);
	column.tail_max = PICK(state, 1, 4, 12, 30, 120);
	column.number_mask = random_below(state, 2) ?
				     UINT64_MAX :
				     UINT64_C(0x81ff) << 8 * random_below(state, 7);
	return column;
}

/* value alone decides the text. Now and then it leaves the prefix, as a sample may not show. */
static size_t draw_text(const struct column *column, uint64_t value, unsigned char text[TEXT_MAX])
{
	static const unsigned char special[16] = "\0a\xff"
						 "A|\n\r\x04\x10\x01Zz@[`\xc1";
	const size_t shared = random_below(&value, 400) ? column->prefix :
							  random_below(&value, column->prefix + 1);
	const size_t length = shared + random_below(&value, column->tail_max + 1);

	for (size_t i = 0; i < length; i++) {
		const size_t letter = i < shared ? 0 : random_below(&value, column->letters);

		text[i] = i < shared		  ? (unsigned char)("Prefix/"[i % 7]) :
			  letter < sizeof special ? special[letter] :
						    (unsigned char)letter;
	}
	return length;
}

static void write_number(const struct psort_key *key, const struct column *column, uint64_t value,
			 unsigned char *at)
{
	/* Zeros, infinities, NaNs and extremes, as doubles and then as shorter floats in each part.
	 */
	static const uint64_t edges[] = {
		0x0000000000000000, 0x8000000000000000, 0x7ff0000000000000, 0xfff0000000000000,
		0x7ff0000000000001, 0xfff8000000000123, 0x7fffffffffffffff, 0xffffffffffffffff,
		0x8000000080000000, 0x7f8000007f800000, 0xff800000ff800000, 0x7f8000017f800001,
		0x7fffffff7fffffff, 0x0000000100000001, 0x8000800080008000, 0x7c007c007c007c00,
		0xfc00fc00fc00fc00, 0x7c017c017c017c01,
	};

	/* The halves of a long number often tie, so that each gets to decide. */
	for (size_t done = 0; done < key->length; done += 8) {
		const uint64_t bits = random_below(&value, key->length > 8 ? 2 : 8) ?
					      next_random(&value) & column->number_mask :
					      edges[random_below(&value, COUNT(edges))];

		memcpy(at + done, &bits, key->length < 8 ? key->length : 8);
	}
}

/* What follows a key's end in the row stays garbage. */
static void write_text(struct table *table, const struct psort_key *key, unsigned char *text,
		       size_t length, unsigned char *at)
{
	if (key->type == PSORT_SLICE) {
		const struct psort_slice slice = {
			length ? memcpy(own_block(table, length), text, length) : NULL, length
		};

		memcpy(at, &slice, sizeof slice);
	} else if (key->type == PSORT_CHAR_POINTER) {
		const size_t bytes = strnlen((const char *)text, length) + 1;
		const char *const string =
			length % 13 == 1 ? NULL : memcpy(own_block(table, bytes), text, bytes);

		memcpy(at, &string, sizeof string);
	} else if (key->type == PSORT_RECORD) {
		*at = (unsigned char)(length < PSORT_RECORD_KEY_MAX ? length :
								      PSORT_RECORD_KEY_MAX);
		memcpy(at + offsetof(struct psort_record, key), text, *at);
	} else {
		memcpy(at, text,
		       key->type == PSORT_CHAR_ARRAY && length < key->length ? length + 1 :
									       key->length);
	}
}

static void fill_struct(struct table *table, const struct column *columns, uint64_t *state,
			unsigned char *holder)
{
	uint64_t garbage = 0;

	for (size_t i = 0; i < table->struct_size; i++, garbage >>= 8) {
		garbage = i % 8 ? garbage : next_random(state);
		holder[i] = (unsigned char)garbage;
	}
	for (size_t k = 0; k < table->order.key_count; k++) {
		const struct psort_key *const key = &table->keys[k];
		/* Some values are frequent even in a large pool. */
		const size_t pool =
			columns[k].seed % 3 || random_below(state, 2) ? columns[k].values : 3;
		const uint64_t value = columns[k].seed + random_below(state, pool);
		unsigned char text[TEXT_MAX] = { 0 };

		if (key->type <= PSORT_FLOAT)
			write_number(key, &columns[k], value, holder + key->offset);
		else
			write_text(table, key, text, draw_text(&columns[k], value, text),
				   holder + key->offset);
	}
}

/* Makes the input sorted or reversed, and perhaps exchanges one pair of rows, or several. */
static void presort(struct table *table, uint64_t *state)
{
	const size_t count = table->count, size = table->order.row_size;
	unsigned char *const sorted = reference_sort(table->input, count, &table->order);
	const bool reversed = !random_below(state, 3);

	for (size_t i = 0; i < count; i++)
		memcpy(table->input + (reversed ? count - 1 - i : i) * size, sorted + i * size,
		       size);
	for (size_t swaps = PICK(state, 0, 1, count / 100, count / 30); count && swaps; swaps--) {
		unsigned char *const a = table->input + random_below(state, count) * size;
		unsigned char *const b = table->input + random_below(state, count) * size;

		memcpy(sorted, a, size);
		memmove(a, b, size);
		memcpy(b, sorted, size);
	}
	free(sorted);
}

/* Makes the input a few runs, which rise or fall, and leaves some stretches as they are. */
static void make_runs(struct table *table, uint64_t *state)
{
	const size_t size = table->order.row_size, runs = PICK(state, 2, 2, 3, 4, 9, 30);

	for (size_t i = 0, first = 0, count; i < runs; i++, first += count) {
		const size_t left = table->count - first, way = random_below(state, 6);
		unsigned char *const rows = table->input + first * size;

		count = i + 1 == runs ? left : random_below(state, 2 * left / (runs - i) + 1);
		count /= !way && i + 1 < runs ? 8 : 1;

		unsigned char *const sorted = reference_sort(rows, count, &table->order);

		for (size_t at = 0; way && at < count; at++)
			memcpy(rows + (way < 3 ? count - 1 - at : at) * size, sorted + at * size,
			       size);
		free(sorted);
	}
}

struct table *table_new(uint64_t seed, size_t count, bool may_have_comparator)
{
	struct table *const table = allocate(1, sizeof *table);
	struct column columns[TABLE_KEYS_MAX];
	uint64_t state = seed;

	table->seed = seed;
	table->count = count;
	table->blocks = allocate(count * (TABLE_KEYS_MAX + 1) + 3, sizeof(void *));
	draw_order(table, &state, may_have_comparator);
	for (size_t k = 0; k < TABLE_KEYS_MAX; k++)
		columns[k] = draw_column(&state);

	const size_t size = table->order.row_size, misalignment = PICK(&state, 0, 0, 1, 4);

	table->input = own_block(table, count * size);
	table->expected = own_block(table, count * size);
	table->rows = (unsigned char *)own_block(table, misalignment + count * size) + misalignment;
	for (size_t i = 0; i < count; i++) {
		unsigned char *holder = table->input + i * size;

		if (table->order.flags & PSORT_ROWS_ARE_POINTERS) {
			holder = own_block(table, table->struct_size);
			memcpy(table->input + i * size, &holder, sizeof holder);
		}
		fill_struct(table, columns, &state, holder);
	}
	if (!random_below(&state, 3))
		presort(table, &state);
	else if (!random_below(&state, 3))
		make_runs(table, &state);
	table->positions = reference_argsort(table->input, count, &table->order);
	for (size_t i = 0; i < count; i++)
		memcpy(table->expected + i * size, table->input + table->positions[i] * size, size);
	return table;
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->block_count; i++)
		free(table->blocks[i]);
	free(table->blocks);
	free(table->positions);
	free(table);
}

unsigned char *table_reset(const struct table *table)
{
	return memcpy(table->rows, table->input, table->count * table->order.row_size);
}

void table_expect(const struct table *table, bool right, const char *what)
{
	if (!right)
		fail_msg("%s is wrong for seed %" PRIu64 " and %zu rows; last error: %s", what,
			 table->seed, table->count, psort_last_error());
}

void table_expect_sorted(const struct table *table, size_t limit, const char *what)
{
	const size_t size = table->order.row_size,
		     front = limit < table->count ? limit : table->count;

	table_expect(table,
		     memcmp(table->rows, table->expected, front * size) == 0 &&
			     is_permutation(table->rows + front * size,
					    table->expected + front * size, table->count - front,
					    size),
		     what);
}

static void run_job(const struct table *table, struct psort_driver *driver, size_t *indices,
		    size_t limit)
{
	const struct psort_request request = { .size = sizeof request,
					       .rows = table_reset(table),
					       .count = table->count,
					       .order = &table->order,
					       .indices = indices,
					       .limit = limit };
	struct psort_job *job;

	table_expect(table, !psort_driver_submit(driver, &request, &job) && !psort_job_wait(job),
		     "a job's result");
	psort_job_free(job);
}

void table_try_driver(const struct table *table, struct psort_driver *driver)
{
	uint64_t state = table->seed;
	const size_t count = table->count;
	const size_t limit = 1 + random_below(&state, 1 + count / PICK(&state, 1, 10, 500));
	const size_t wanted = random_below(&state, 2) || limit > count ? count : limit;
	size_t *const indices = allocate(wanted, sizeof *indices);

	table_expect(table, !psort_driver_sort(driver, table_reset(table), count, &table->order),
		     "a driver's result");
	table_expect_sorted(table, count, "a driver's sort");
	run_job(table, driver, NULL, limit);
	table_expect_sorted(table, limit, "a driver's partial sort");
	run_job(table, driver, indices, wanted < count ? limit : 0);
	table_expect(table,
		     memcmp(indices, table->positions, wanted * sizeof *indices) == 0 &&
			     !indices[wanted] &&
			     memcmp(table->rows, table->input, count * table->order.row_size) == 0,
		     "a driver's argsort");
	free(indices);
}
