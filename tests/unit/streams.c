/* Streams against the reference, over random orders, budgets, batches, limits and uniqueness. */
#include "support/reference.h"
#include "support/shrink.h"
#include "support/small_budget.h"
#include "support/table.h"
#include "support/test.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MIB = 1 << 20, TEXTS_MAX_BYTES = 400 * TABLE_KEYS_MAX };

static bool points(const struct psort_key *key)
{
	return key->type == PSORT_SLICE || key->type == PSORT_CHAR_POINTER;
}

static struct psort_slice text_of(const struct psort_key *key, const unsigned char *row)
{
	struct psort_slice text = { 0 };

	memcpy(&text, row + key->offset, key->length);
	if (key->type == PSORT_CHAR_POINTER && text.data)
		text.length = strlen(text.data) + 1;
	return text;
}

/* Pushes copies of the rows and of their texts, and then spoils those. */
static void push_copies(struct psort_stream *stream, const struct table *table, size_t first,
			size_t count)
{
	const size_t size = table->order.row_size;
	unsigned char *const rows = copy_rows(table->input + first * size, count, size);
	unsigned char *const texts = allocate(count, TEXTS_MAX_BYTES), *end = texts;

	for (unsigned char *row = rows; row < rows + count * size; row += size) {
		for (size_t k = 0; k < table->order.key_count; k++) {
			const struct psort_key *const key = &table->keys[k];

			if (points(key) && text_of(key, row).data) {
				const struct psort_slice text = text_of(key, row);

				memcpy(row + key->offset, &end, sizeof end);
				end = (unsigned char *)memcpy(end, text.data, text.length) +
				      text.length;
			}
		}
	}
	table_expect(table, !psort_stream_push(stream, rows, count), "a push");
	explicit_bzero(texts, (size_t)(end - texts));
	explicit_bzero(rows, count * size);
	free(texts);
	free(rows);
}

static bool same_row(const struct table *table, const unsigned char *row,
		     const unsigned char *expected)
{
	size_t at = 0;

	for (const struct psort_key *key = table->keys; key < table->keys + table->order.key_count;
	     key++) {
		if (!points(key))
			continue;

		const struct psort_slice a = text_of(key, row), b = text_of(key, expected);

		if (memcmp(row + at, expected + at, key->offset - at) != 0 ||
		    a.length != b.length || !a.data != !b.data ||
		    (a.data && b.data && memcmp(a.data, b.data, a.length) != 0))
			return false;
		at = key->offset + key->length;
	}
	return memcmp(row + at, expected + at, table->order.row_size - at) == 0;
}

static void try_stream(const struct table *table, struct psort_stream_options options,
		       uint64_t *state)
{
	const size_t size = table->order.row_size, most = (size_t)1 << random_below(state, 13);
	const size_t used = options.order->key_count;
	size_t *const order = reference_argsort(table->input, table->count, options.order);
	size_t wanted = 0, pulled = 0, count;
	struct psort_stream *stream;
	const void *rows;

	for (size_t i = 0; i < table->count && (!options.limit || wanted < options.limit); i++)
		if (!wanted || !(options.flags & PSORT_STREAM_UNIQUE) ||
		    reference_compare(table->input + order[wanted - 1] * size,
				      table->input + order[i] * size, options.order))
			order[wanted++] = order[i];

	struct psort_key carried[TABLE_KEYS_MAX];

	options.carried = carried;
	for (size_t k = used - (used > 0); k < table->order.key_count; k++)
		if (points(&table->keys[k]))
			carried[options.carried_count++] = table->keys[k];
	table_expect(table, !psort_stream_new(&stream, &options), "a new stream");
	for (size_t at = 0; at < table->count; at += count) {
		count = random_below(state, most + 1);
		count = count < table->count - at ? count : table->count - at;
		push_copies(stream, table, at, count);
	}
	do {
		table_expect(table, !psort_stream_pull(stream, &rows, &count), "a pull");
		table_expect(table, pulled + count <= wanted, "the number of rows");
		for (size_t i = 0; i < count; i++)
			table_expect(table,
				     same_row(table, (const unsigned char *)rows + i * size,
					      table->input + order[pulled++] * size),
				     "a stream's row");
	} while (count);
	table_expect(table, pulled == wanted && !psort_stream_pull(stream, &rows, &count) && !count,
		     "a stream's end");
	psort_stream_free(stream);
	free(order);
}

static void try_seed(uint64_t seed, size_t most_rows, bool small, struct psort_driver *driver)
{
	uint64_t state = seed;
	struct table *const table = table_new(seed, random_below(&state, most_rows), !driver);
	struct psort_order order = table->order;
	struct psort_stream_options options = {
		.size = sizeof options, .order = &order, .memory_bytes = MIB, .driver = driver
	};

	/* The keys that are left out are only carried. */
	if (order.key_count > 1)
		order.key_count -= random_below(&state, 2);
	if (!random_below(&state, 3))
		options.limit =
			1 + random_below(&state, 2 + (table->count >> random_below(&state, 8)));
	options.flags = random_below(&state, 3) ? 0 : PSORT_STREAM_UNIQUE;
	small_budget =
		small ? 8 * (order.row_size + TEXTS_MAX_BYTES) << random_below(&state, 4) : 0;
	if (!(order.flags & PSORT_ROWS_ARE_POINTERS))
		try_stream(table, options, &state);
	small_budget = 0;
	table_free(table);
}

static void many_passes(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < cases(240); seed++) {
		if (seed % 2)
			shrink_engine(seed, 3);
		try_seed(seed, seed % 8 ? 6000 : 20, true, NULL);
		restore_engine();
	}
}

static void the_least_budget(void **state)
{
	(void)state;
	for (uint64_t seed = 1000; seed < 1000 + cases(16); seed++)
		try_seed(seed, 60000, false, NULL);
}

static void on_every_transport(void **state)
{
	static const char *const names[] = { "pipe", "file", "socket", "shm" };

	(void)state;
	for (uint64_t i = 0; i < COUNT(names); i++) {
		struct psort_driver *driver;

		assert_ok(psort_driver_new(
			&driver,
			&(struct psort_options){ .size = sizeof(struct psort_options),
						 .workers = 2,
						 .transport = psort_transport_find(names[i]) }));
		for (uint64_t seed = 0; seed < cases(6); seed++)
			try_seed(2000 + 10 * i + seed, 4000, true, driver);
		psort_driver_free(driver);
	}
}

struct note {
	uint32_t key;
	uint32_t position;
	struct psort_slice text;
};

static const struct psort_key note_key = PSORT_KEY(struct note, key, 0);
static const struct psort_key note_text = PSORT_KEY(struct note, text, 0);
static const struct psort_order note_order = { sizeof(struct note), &note_key, 1 };

static struct psort_stream_options note_options(size_t memory_bytes)
{
	return (struct psort_stream_options){ .size = sizeof(struct psort_stream_options),
					      .order = &note_order,
					      .carried = &note_text,
					      .carried_count = 1,
					      .memory_bytes = memory_bytes };
}

/* Row i has the key i * 7919 % count, and its text starts at byte i % 251 of a pattern. */
static void sort_notes(size_t memory_bytes, uint32_t count, uint32_t every, size_t long_bytes)
{
	const struct psort_stream_options options = note_options(memory_bytes);
	unsigned char *const pattern = allocate(long_bytes + 251, 1);
	struct psort_stream *stream;
	uint32_t next = 0;
	const void *rows;

	for (size_t i = 0; i < long_bytes + 251; i++)
		pattern[i] = (unsigned char)(i * i >> 3);
	assert_ok(psort_stream_new(&stream, &options));
	for (uint32_t i = 0; i < count; i++)
		assert_ok(psort_stream_push(
			stream,
			&(struct note){ (uint32_t)((uint64_t)i * 7919 % count),
					i,
					{ pattern + i % 251, i % every ? i % 9 : long_bytes } },
			1));
	for (size_t got = 1; got;) {
		assert_ok(psort_stream_pull(stream, &rows, &got));
		for (const struct note *note = rows; got && note < (const struct note *)rows + got;
		     note++) {
			const uint32_t i = note->position;

			assert_true(note->key == next++ && note->key == (uint64_t)i * 7919 % count);
			assert_int_equal(note->text.length, i % every ? i % 9 : long_bytes);
			assert_non_null(note->text.data);
			assert_true(!memcmp(note->text.data, pattern + i % 251, note->text.length));
		}
	}
	assert_int_equal(next, count);
	psort_stream_free(stream);
	free(pattern);
}

static void large_rows_among_small(void **state)
{
	(void)state;
	sort_notes((size_t)8 * MIB, 100000, 600, 300000);
	sort_notes(MIB, 20000, 300, MIB / 8 - sizeof(struct note));
	sort_notes(MIB, 40, 1, MIB / 8 - sizeof(struct note));
}

static void the_widest_rows(void **state)
{
	enum { SIZE = MIB / 8, ROWS = 50 };
	const struct psort_order order = { SIZE, &note_key, 1 };
	const struct psort_stream_options options = { .size = sizeof options,
						      .order = &order,
						      .memory_bytes = MIB };
	unsigned char *const row = allocate(SIZE, 1);
	struct psort_stream *stream;
	const void *rows;
	int next = 0;

	(void)state;
	assert_ok(psort_stream_new(&stream, &options));
	for (int i = 0; i < ROWS; i++)
		assert_ok(psort_stream_push(stream, memset(row, i * 7 % ROWS, SIZE), 1));
	for (size_t count = 1; count;) {
		assert_ok(psort_stream_pull(stream, &rows, &count));
		for (size_t i = 0; i < count; i++)
			assert_true(!memcmp((const char *)rows + i * SIZE,
					    memset(row, next++, SIZE), SIZE));
	}
	assert_int_equal(next, ROWS);
	psort_stream_free(stream);
	free(row);
}

/* Its answer has nothing to do with the rows, and changes from call to call. */
static int compare_at_random(const void *a, const void *b, void *context)
{
	uint64_t state = atomic_fetch_add((atomic_uint *)context, 1);

	(void)a, (void)b;
	return (int)random_below(&state, 3) - 1;
}

/* Ranges must agree on where a block is cut, though no two searches of it would. */
static void a_comparator_that_contradicts_itself_loses_no_row(void **state)
{
	enum { ROWS = 5000 };
	atomic_uint calls = 0;

	(void)state;
	for (size_t round = 0; round < 6; round++) {
		const struct psort_order order = { sizeof(struct note), &note_key, round % 2,
						   compare_at_random, &calls };
		struct psort_stream_options options = note_options(MIB);
		struct psort_stream *stream;
		bool seen[ROWS] = { false };
		size_t total = 0;

		options.order = &order;
		small_budget = (size_t)8000 << round;
		assert_ok(psort_stream_new(&stream, &options));
		small_budget = 0;
		for (uint32_t i = 0; i < ROWS; i++)
			assert_ok(psort_stream_push(stream, &(struct note){ i % 3, i }, 1));
		for (size_t count = 1; count; total += count) {
			const void *rows;

			assert_ok(psort_stream_pull(stream, &rows, &count));
			for (size_t i = 0; i < count; i++) {
				const uint32_t position = ((const struct note *)rows)[i].position;

				assert_true(position < ROWS && !seen[position]);
				seen[position] = true;
			}
		}
		assert_int_equal(total, ROWS);
		psort_stream_free(stream);
	}
}

static void assert_refused(struct psort_stream_options options, int error, const char *words)
{
	struct psort_stream *stream;

	assert_fails(psort_stream_new(&stream, &options), error, words);
	assert_null(stream);
}

static void bad_options(void **state)
{
	const struct psort_key on_pointer = { PSORT_UINT, 0, offsetof(struct note, text) + 2, 1 };
	const struct psort_key into_pointer = { PSORT_BYTES, 0, offsetof(struct note, text) - 1,
						2 };
	struct psort_stream_options options = note_options(MIB - 1);

	(void)state;
	assert_fails(psort_stream_new(NULL, &options), -EINVAL, "NULL");
	assert_refused(options, -EINVAL, "memory_bytes");
	options = note_options(MIB);
	options.flags = 2;
	assert_refused(options, -EINVAL, "unknown flag");
	options.flags = 0;
	options.order = &(struct psort_order){ sizeof(struct note), &on_pointer, 1 };
	assert_refused(options, -EINVAL, "overlaps the pointer");
	options.order = &(struct psort_order){ sizeof(struct note), &into_pointer, 1 };
	assert_refused(options, -EINVAL, "overlaps the pointer");
	options.order = &(struct psort_order){ MIB, &note_key, 1 };
	assert_refused(options, -EMSGSIZE, "budget of 8388608 bytes");
	options.order = &(struct psort_order){ 8, &note_key, 1 };
	assert_refused(options, -EINVAL, "carried: key 0");
	options.carried = &note_key;
	assert_refused(options, -EINVAL, "no slice or char pointer");
	options.carried_count = 0;
	options.order = &(struct psort_order){ sizeof(void *), &note_key, 1,
					       .flags = PSORT_ROWS_ARE_POINTERS };
	assert_refused(options, -EINVAL, "cannot be pointers");
	options.directory = "";
	assert_refused(options, -EINVAL, "empty");
	options.order = NULL;
	assert_refused(options, -EINVAL, "order is NULL");
	psort_stream_cancel(NULL);
	psort_stream_free(NULL);
}

static void assert_push_fails(struct psort_stream_options options, const void *row, bool pull_first,
			      int error, const char *words)
{
	struct psort_stream *stream;
	const void *rows;
	size_t count;

	assert_ok(psort_stream_new(&stream, &options));
	if (pull_first)
		assert_ok(psort_stream_pull(stream, &rows, &count));
	assert_fails(psort_stream_push(stream, row, 1), error, words);
	assert_fails(psort_stream_push(NULL, row, 1), -EINVAL, "stream is NULL");
	assert_fails(psort_stream_push(stream, NULL, 0), error, words);
	assert_fails(psort_stream_pull(stream, &rows, &count), error, words);
	assert_fails(psort_stream_pull(stream, NULL, NULL), error, words);
	assert_int_equal(count, 0);
	psort_stream_free(stream);
}

static void bad_rows_and_their_errors_repeat(void **state)
{
	const struct psort_key record = { PSORT_RECORD, 0, 0, sizeof(struct psort_record) };
	struct psort_stream_options options = note_options(MIB);

	(void)state;
	assert_push_fails(options, NULL, false, -EINVAL, "array is NULL");
	assert_push_fails(options, &(struct note){ 0 }, true, -EINVAL, "after a pull");
	assert_push_fails(options, &(struct note){ .text.length = 1 }, false, -EINVAL,
			  "NULL slice");
	assert_push_fails(options, &(struct note){ .text = { "", SIZE_MAX } }, false, -EMSGSIZE,
			  "needs a budget");
	assert_push_fails(options,
			  &(struct note){ .text = { "", MIB / 8 + 1 - sizeof(struct note) } },
			  false, -EMSGSIZE, "budget of 1048584 bytes");
	options.order = &(struct psort_order){ sizeof(struct psort_record), &record, 1 };
	options.carried_count = 0;
	assert_push_fails(options, &(struct psort_record){ .length = 28 }, false, -EINVAL,
			  "length 28");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_passes),
		cmocka_unit_test(the_least_budget),
		cmocka_unit_test(on_every_transport),
		cmocka_unit_test(large_rows_among_small),
		cmocka_unit_test(the_widest_rows),
		cmocka_unit_test(a_comparator_that_contradicts_itself_loses_no_row),
		cmocka_unit_test(bad_options),
		cmocka_unit_test(bad_rows_and_their_errors_repeat),
	};

	return RUN_TESTS(tests);
}
