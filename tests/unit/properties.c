/*
 * Every entry point against the reference, on random layouts, orders and data.
 *
 *	properties [FIRST_SEED [ROUNDS]]
 */
#include "order/key_bytes.h"
#include "order/prepare.h"
#include "support/reference.h"
#include "support/shrink.h"
#include "support/table.h"
#include "support/test.h"

#include <stdlib.h>

static uint64_t first_seed;
static size_t rounds = 1;

static int compare_by_order(const void *a, const void *b, void *order)
{
	return psort_compare(a, b, order);
}

static void try_compare(const struct table *table, uint64_t *state)
{
	const size_t size = table->order.row_size;

	for (size_t i = 0; i < table->count && i < 200; i++) {
		const size_t at = random_below(state, table->count);
		const unsigned char *const a = table->expected + at * size;
		const unsigned char *const b = i % 2 && at ? a - size : table->input + at * size;
		const int sign = psort_compare(a, b, &table->order);

		table_expect(table,
			     (sign > 0) - (sign < 0) == reference_compare(a, b, &table->order),
			     "psort_compare");
	}
}

static void try_sorts(struct table *table, uint64_t *state)
{
	const size_t count = table->count;
	const size_t limit = random_below(state, 2 + (random_below(state, 2) ? count : count / 64));

	assert_ok(psort_sort(table_reset(table), count, &table->order));
	table_expect_sorted(table, count, "psort_sort");
	assert_ok(psort_partial_sort(table_reset(table), count, &table->order, limit));
	table_expect_sorted(table, limit, "psort_partial_sort");
	psort_qsort_r(table_reset(table), count, table->order.row_size, compare_by_order,
		      &table->order);
	table_expect_sorted(table, count, "psort_qsort_r");
	psort_qsort_serial_r(table_reset(table), count, table->order.row_size, compare_by_order,
			     &table->order);
	table_expect_sorted(table, count, "psort_qsort_serial_r");
}

static void try_argsort(const struct table *table)
{
	const size_t count = table->count;
	size_t *const indices = allocate(count, sizeof *indices);

	assert_ok(psort_argsort(table_reset(table), count, &table->order, indices));
	table_expect(table, memcmp(indices, table->positions, count * sizeof *indices) == 0,
		     "psort_argsort");
	assert_ok(psort_permute(table->rows, count, table->order.row_size, indices));
	table_expect_sorted(table, count, "psort_permute");
	free(indices);
}

static void try_partial_argsort(const struct table *table, uint64_t *state)
{
	const size_t count = table->count, size = table->order.row_size;
	const size_t limit = random_below(state, 2 + (random_below(state, 2) ? count : count / 64));
	const size_t wanted = limit < count ? limit : count;
	size_t *const indices = allocate(wanted, sizeof *indices);

	assert_ok(psort_partial_argsort(table->input, count, &table->order, limit, indices));
	table_expect(table,
		     !memcmp(indices, table->positions, wanted * sizeof *indices) &&
			     !indices[wanted],
		     "psort_partial_argsort");
	assert_ok(psort_gather(table_reset(table), table->input, count, size, indices, wanted));
	table_expect(table,
		     !memcmp(table->rows, table->expected, wanted * size) &&
			     !memcmp(table->rows + wanted * size, table->input + wanted * size,
				     (count - wanted) * size),
		     "psort_gather");
	free(indices);
}

/* Neighbours are compared whether the rows are sorted or not. */
static void try_unique(const struct table *table, uint64_t *state)
{
	const size_t size = table->order.row_size;
	const unsigned char *const rows = random_below(state, 3) ? table->expected : table->input;
	size_t count = table->count, kept = 0;

	assert_ok(psort_unique(memcpy(table->rows, rows, count * size), &count, &table->order));
	for (const unsigned char *row = rows; row < rows + table->count * size; row += size)
		if (row == rows || reference_compare(row - size, row, &table->order))
			table_expect(table, !memcmp(table->rows + kept++ * size, row, size),
				     "a row of psort_unique");
	table_expect(table, count == kept, "the count of psort_unique");
	table_expect_sorted(table, 0, "psort_unique");
}

static void try_split(const struct table *table, uint64_t *state)
{
	const size_t count = table->count, size = table->order.row_size;
	const size_t parts = 1 + random_below(state, random_below(state, 3) ? 9 : 2 * count + 1);
	size_t *const bounds = allocate(parts + 1, sizeof *bounds);

	assert_ok(psort_split(table_reset(table), count, &table->order, parts, bounds));
	table_expect(table, bounds[0] == 0 && bounds[parts] == count, "the extent of a split");
	for (size_t i = 0; i < parts; i++) {
		const size_t rows = bounds[i + 1] - bounds[i];

		table_expect(table, rows == count / parts + (i < count % parts),
			     "the size of a part");

		void *const sorted =
			reference_sort(table->rows + bounds[i] * size, rows, &table->order);

		table_expect(table,
			     memcmp(sorted, table->expected + bounds[i] * size, rows * size) == 0,
			     "psort_split");
		free(sorted);
	}
	free(bounds);
}

/* A value is the bytes of its key's position, again and again. */
static void try_pairs(const struct table *table, uint64_t *state)
{
	static const size_t sizes[] = { 1, 2, 4, 4, 8, 8, 13, 40, 600 };
	const size_t size = sizes[random_below(state, COUNT(sizes))], count = table->count;
	unsigned char *const values = allocate(count, size);
	bool right = true;

	for (size_t i = 0; i < count * size; i++)
		values[i] = (unsigned char)(i / size >> i % size % 4 * 8);
	assert_ok(psort_sort_pairs(table_reset(table), values, count, &table->order, size));
	table_expect_sorted(table, count, "the keys of psort_sort_pairs");
	for (size_t i = 0; i < count * size; i++)
		right &= values[i] ==
			 (unsigned char)(table->positions[i / size] >> i % size % 4 * 8);
	table_expect(table, right, "the values of psort_sort_pairs");
	free(values);
}

/* Parts are empty, short or long, and need not reach either end of the rows. */
static void try_parts(const struct table *table, uint64_t *state)
{
	const size_t count = table->count, size = table->order.row_size;
	const size_t usual = 1 + random_below(state, 40), most = random_below(state, count + 3);
	size_t *const bounds = allocate(most + 1, sizeof *bounds), parts = 0;
	unsigned char *const expected = copy_rows(table->input, count, size);

	bounds[0] = random_below(state, 2) ? 0 : random_below(state, count / 8 + 1);
	for (; parts < most; parts++) {
		const size_t left = count - bounds[parts];
		const size_t rows = random_below(
			state, 1 + (usual > left || !random_below(state, 12) ? left : usual));
		void *const sorted =
			reference_sort(expected + bounds[parts] * size, rows, &table->order);

		memcpy(expected + bounds[parts] * size, sorted, rows * size);
		free(sorted);
		bounds[parts + 1] = bounds[parts] + rows;
	}
	assert_ok(psort_sort_parts(table_reset(table), &table->order, parts, bounds));
	table_expect(table, !memcmp(table->rows, expected, count * size), "psort_sort_parts");
	free(expected);
	free(bounds);
}

static void try_select(const struct table *table, uint64_t *state)
{
	const size_t count = table->count, size = table->order.row_size;

	if (!count)
		return;

	const size_t near = random_below(state, random_below(state, 2) ? count : 1 + count / 64);
	const size_t rank = random_below(state, 3) ? near : count - 1 - near,
		     after = (rank + 1) * size;

	assert_ok(psort_select(table_reset(table), count, &table->order, rank));
	table_expect(table,
		     memcmp(table->rows + rank * size, table->expected + rank * size, size) == 0 &&
			     is_permutation(table->rows, table->expected, rank, size) &&
			     is_permutation(table->rows + after, table->expected + after,
					    count - rank - 1, size),
		     "psort_select");
}

/* Merging the sorted pieces of the input is sorting it. Unsorted, they lose no row. */
static void try_merge(const struct table *table, uint64_t *state)
{
	const size_t size = table->order.row_size;
	const size_t run_count = 1 + random_below(state, random_below(state, 3) ? 5 : 70);
	struct psort_run *const runs = allocate(run_count, sizeof *runs);
	unsigned char *const pieces = copy_rows(table->input, table->count, size);

	for (size_t i = 0, first = 0; i < run_count; first += runs[i++].count) {
		const size_t left = table->count - first;
		const size_t most = 2 * left / (run_count - i) / (random_below(state, 4) ? 1 : 40);

		runs[i].count = i + 1 == run_count ? left : random_below(state, most + 1);
		runs[i].rows = runs[i].count ? pieces + first * size : NULL;
	}
	assert_ok(psort_merge(table->rows, runs, run_count, &table->order));
	table_expect_sorted(table, 0, "psort_merge of unsorted runs");
	for (size_t i = 0, first = 0; i < run_count; first += runs[i++].count) {
		void *const sorted =
			reference_sort(pieces + first * size, runs[i].count, &table->order);

		memcpy(pieces + first * size, sorted, runs[i].count * size);
		free(sorted);
	}
	assert_ok(psort_merge(table->rows, runs, run_count, &table->order));
	table_expect_sorted(table, table->count, "psort_merge");
	free(pieces);
	free(runs);
}

/* The key bytes of two rows order as the rows do. */
static void try_streams(const struct table *table, uint64_t *state)
{
	static unsigned char written[2][8192];
	const size_t size = table->order.row_size;
	struct psort_order keys = table->order;
	struct psi_order order;

	keys.compare = NULL;
	psi_order_init(&order, &keys, NULL);
	for (size_t i = 1; keys.key_count && i < table->count && i < 50; i++) {
		const unsigned char *const a =
			table->expected + random_below(state, table->count - 1) * size;
		const unsigned char *const b = i % 2 ? a + size : table->input + i * size;
		const size_t x = psi_write_key_bytes(&order, a, written[0], sizeof *written);
		const size_t y = psi_write_key_bytes(&order, b, written[1], sizeof *written);
		const int bytes = memcmp(written[0], written[1], x < y ? x : y);
		const int sign = bytes ? (bytes > 0) - (bytes < 0) : (x > y) - (x < y);

		table_expect(table,
			     sign == reference_compare(a, b, &keys) &&
				     x == psi_key_bytes_length(&order, a, false),
			     "key bytes");
	}
}

/* Drivers may have more lanes than there are CPUs, and keep their scratch between tables. */
static void try_tables(size_t tables, size_t least, size_t most, bool is_shrunk)
{
	static const unsigned lanes[] = { 1, 1, 2, 2, 2, 3, 3, 5, 16 };
	static const unsigned workers[] = { 1, 3, 7 };
	struct psort_driver *drivers[COUNT(workers)];

	for (size_t i = 0; i < COUNT(workers); i++)
		assert_ok(psort_driver_new(
			&drivers[i], &(struct psort_options){ .size = sizeof(struct psort_options),
							      .workers = workers[i] }));
	for (uint64_t i = 0; i < cases(tables) * rounds; i++) {
		const uint64_t seed = first_seed + i + 1000000 * most;
		uint64_t state = ~seed;
		struct table *const table =
			table_new(seed, least + random_below(&state, most - least + 1), true);

		if (is_shrunk)
			shrink_engine(seed, lanes[random_below(&state, COUNT(lanes))]);
		try_compare(table, &state);
		try_streams(table, &state);
		try_select(table, &state);
		try_merge(table, &state);
		try_sorts(table, &state);
		try_argsort(table);
		try_partial_argsort(table, &state);
		try_unique(table, &state);
		table_try_columns(table, NULL);
		try_split(table, &state);
		try_pairs(table, &state);
		try_parts(table, &state);
		table_try_driver(table, drivers[seed % COUNT(workers)]);
		table_try_columns(table, drivers[seed % COUNT(workers)]);
		table_free(table);
	}
	for (size_t i = 0; i < COUNT(workers); i++)
		psort_driver_free(drivers[i]);
	restore_engine();
}

static void tables_of_a_few_rows(void **state)
{
	(void)state;
	try_tables(300, 0, 12, false);
}

static void tables_around_the_size_that_fits_the_stack(void **state)
{
	(void)state;
	try_tables(150, 13, 200, false);
}

static void tables_of_one_chunk(void **state)
{
	(void)state;
	try_tables(30, 201, 2000, false);
}

static void tables_that_are_split(void **state)
{
	(void)state;
	try_tables(6, 16384, 26000, false);
}

static void tables_on_a_shrunk_engine(void **state)
{
	(void)state;
	try_tables(120, 129, 1500, true);
}

static void tables_on_256_lanes(void **state)
{
	(void)state;
	for (uint64_t seed = first_seed; seed < first_seed + cases(4) * rounds; seed++) {
		struct table *const table = table_new(seed, 5000, true);

		shrink_engine(seed, 256);
		assert_ok(psort_sort(table_reset(table), table->count, &table->order));
		table_expect_sorted(table, table->count, "psort_sort on 256 lanes");
		try_argsort(table);
		table_free(table);
	}
	restore_engine();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_of_a_few_rows),
		cmocka_unit_test(tables_around_the_size_that_fits_the_stack),
		cmocka_unit_test(tables_of_one_chunk),
		cmocka_unit_test(tables_that_are_split),
		cmocka_unit_test(tables_on_a_shrunk_engine),
		cmocka_unit_test(tables_on_256_lanes),
	};

	if (argc > 1)
		first_seed = strtoull(argv[1], NULL, 10);
	if (argc > 2)
		rounds = strtoul(argv[2], NULL, 10);
	return RUN_TESTS(tests);
}
