/* Rows that are wide or strictly aligned, and very many runs. */
#include "support/reference.h"
#include "support/shrink.h"
#include "support/test.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

static const struct psort_key key = { PSORT_UINT, 0, 0, sizeof(uint32_t) };

static atomic_bool misaligned, on_another_thread;
static atomic_size_t comparisons;
static _Thread_local bool is_caller;

/* Each row has one of so many keys, and then its position. */
static unsigned char *make_rows(size_t count, size_t size, size_t keys)
{
	unsigned char *const rows =
		aligned_alloc(ALIGNMENT, (count * size / ALIGNMENT + 1) * ALIGNMENT);
	uint64_t seed = 1;

	assert_non_null(rows);
	memset(rows, 0, count * size);
	for (size_t i = 0; i < count; i++)
		memcpy(rows + i * size,
		       (uint32_t[]){ (uint32_t)random_below(&seed, keys), (uint32_t)i }, 8);
	return rows;
}

static int compare(const void *a, const void *b, void *context)
{
	(void)context;
	comparisons++;
	if (((uintptr_t)a | (uintptr_t)b) % ALIGNMENT)
		misaligned = true;
	if (!is_caller)
		on_another_thread = true;
	return *(const uint32_t *)a > *(const uint32_t *)b;
}

static void a_split_of_wide_rows_is_stable(void **state)
{
	enum { ROWS = 20000, SIZE = 516, PARTS = 4 };
	const struct psort_order order = { SIZE, &key, 1 };
	unsigned char *const rows = make_rows(ROWS, SIZE, 100);
	unsigned char *const expected = reference_sort(rows, ROWS, &order);
	size_t bounds[PARTS + 1];

	(void)state;
	assert_ok(psort_split(rows, ROWS, &order, PARTS, bounds));
	for (size_t i = 0; i < PARTS; i++) {
		const size_t count = bounds[i + 1] - bounds[i];
		void *const part = reference_sort(rows + bounds[i] * SIZE, count, &order);

		assert_true(memcmp(part, expected + bounds[i] * SIZE, count * SIZE) == 0);
		free(part);
	}
	free(expected);
	free(rows);
}

static void check_qsort(size_t count, size_t size)
{
	unsigned char *const rows = make_rows(count, size, 1000);
	void *const expected = reference_sort(rows, count, &(struct psort_order){ size, &key, 1 });

	psort_qsort_r(rows, count, size, compare, NULL);
	assert_true(memcmp(rows, expected, count * size) == 0);
	free(expected);
	free(rows);
}

static void copies_are_aligned_as_the_array_is(void **state)
{
	(void)state;
	for (size_t count = 3; count < 100000; count *= 5)
		check_qsort(count, ALIGNMENT);
	assert_false(misaligned);
}

static void a_small_qsort_stays_on_its_thread(void **state)
{
	(void)state;
	is_caller = true;
	on_another_thread = false;
	check_qsort(16383, 256);
	assert_false(on_another_thread);
}

static void assert_merge_is_cheap(size_t run_count, size_t each, size_t size)
{
	const size_t count = run_count * each;
	const struct psort_order order = { size, &key, 1 };
	unsigned char *const rows = make_rows(count, size, 1000);
	unsigned char *const out = make_rows(count, size, 1);
	void *const expected = reference_sort(rows, count, &order);
	struct psort_run *const runs = allocate(run_count, sizeof *runs);

	for (size_t i = 0; i < run_count; i++) {
		runs[i] = (struct psort_run){ rows + i * each * size, each };
		assert_ok(psort_sort(rows + i * each * size, each, &order));
	}
	comparisons = 0;
	assert_ok(psort_merge(out, runs, run_count,
			      &(struct psort_order){ .row_size = size, .compare = compare }));
	assert_true(memcmp(out, expected, count * size) == 0);
	assert_in_range(comparisons, count, 20 * count);
	free(runs);
	free(expected);
	free(out);
	free(rows);
}

static void many_runs_cost_no_more_than_a_sort(void **state)
{
	(void)state;
	assert_merge_is_cheap(1 << 16, 1, 512);
	assert_merge_is_cheap(16000, 5, 16);
	assert_merge_is_cheap(1000, 70, 16);
}

static void parts_of_huge_rows_may_be_empty(void **state)
{
	enum { SIZE = 5000, ROWS = 6 };
	const struct psort_order order = { SIZE, &key, 1 };
	const size_t bounds[] = { 0, 0, 1, 1, ROWS, ROWS };
	unsigned char *const rows = make_rows(ROWS, SIZE, 3);
	void *const expected = reference_sort(rows + SIZE, ROWS - 1, &order);

	(void)state;
	assert_ok(psort_sort_parts(rows, &order, COUNT(bounds) - 1, bounds));
	assert_memory_equal(rows + SIZE, expected, (size_t)(ROWS - 1) * SIZE);
	free(expected);
	free(rows);
}

/*
 * The keys tie, and only the comparator tells the rows apart. A lane's buffer holds one pair, so
 * even two must be split.
 */
static void splits_of_two_or_three_pairs_end(void **state)
{
	enum { VALUE_BYTES = 400 };
	const struct psort_key tied = { PSORT_UINT, 0, sizeof(uint32_t), sizeof(uint32_t) };
	const struct psort_order order = { 2 * sizeof(uint32_t), &tied, 1, compare };

	(void)state;
	for (uint64_t seed = 0; seed < 64; seed++) {
		const size_t count = 2 + seed % 2;
		uint32_t keys[3][2] = { { 1 }, { 0 }, { 2 } };
		unsigned char values[3][VALUE_BYTES] = { { 1 }, { 0 }, { 2 } };

		shrink_engine(seed, 1);
		assert_ok(psort_sort_pairs(keys, values, count, &order, VALUE_BYTES));
		for (size_t i = 0; i < count; i++)
			assert_true(keys[i][0] == i && values[i][0] == i);
	}
	restore_engine();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_split_of_wide_rows_is_stable),
		cmocka_unit_test(copies_are_aligned_as_the_array_is),
		cmocka_unit_test(a_small_qsort_stays_on_its_thread),
		cmocka_unit_test(many_runs_cost_no_more_than_a_sort),
		cmocka_unit_test(parts_of_huge_rows_may_be_empty),
		cmocka_unit_test(splits_of_two_or_three_pairs_end),
	};

	return RUN_TESTS(tests);
}
