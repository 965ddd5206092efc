/* Bad orders, rows and arguments are refused by name, before any row moves. */
#include "support/records.h"
#include "support/reference.h"
#include "support/test.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4, ROW_BYTES = 40 };

/* Every entry point must refuse the order. The rows hold what the order describes, if anything. */
static void assert_invalid(void *rows, size_t count, const struct psort_order *order, size_t bytes,
			   const char *words)
{
	void *const before = copy_rows(rows, bytes, 1);
	size_t *const indices = allocate(bytes, sizeof *indices), bounds[3];
	struct psort_driver *driver;

	assert_fails(psort_sort(rows, count, order), -EINVAL, words);
	assert_fails(psort_partial_sort(rows, count, order, 1), -EINVAL, words);
	assert_fails(psort_argsort(rows, count, order, indices), -EINVAL, words);
	assert_fails(psort_partial_argsort(rows, count, order, 1, indices), -EINVAL, words);
	assert_fails(psort_unique(rows, &(size_t){ count }, order), -EINVAL, words);
	assert_fails(psort_split(rows, count, order, 1, bounds), -EINVAL, words);
	assert_fails(psort_split(rows, count, order, 2, bounds), -EINVAL, words);
	assert_ok(psort_driver_new(&driver, NULL));
	assert_fails(psort_driver_sort(driver, rows, count, order), -EINVAL, words);
	psort_driver_free(driver);
	assert_true(memcmp(rows, before, bytes) == 0);
	free(indices);
	free(before);
}

static void assert_invalid_order(const struct psort_order *order, size_t count, const char *words)
{
	unsigned char rows[ROWS * ROW_BYTES];

	for (size_t i = 0; i < sizeof rows; i++)
		rows[i] = (unsigned char)~i;
	assert_invalid(rows, count, order, sizeof rows, words);
}

static void a_bad_key_is_named(void **state)
{
	static const struct {
		struct psort_key key;
		const char *words;
	} cases[] = {
		{ { (enum psort_type)0, 0, 0, 4 }, "key 1 has the unknown type 0" },
		{ { (enum psort_type)11, 0, 0, 4 }, "key 1 has the unknown type 11" },
		{ { PSORT_OFFSET_TEXT, 0, 0, 4 },
		  "key 1 is PSORT_OFFSET_TEXT, which is for columns" },
		{ { PSORT_UINT, 128, 0, 4 }, "key 1 has an unknown flag" },
		{ { PSORT_UINT, PSORT_NULLS_FIRST, 0, 4 }, "key 1 can be neither null nor NaN" },
		{ { PSORT_INT, PSORT_NAN_GREATEST, 0, 4 }, "key 1 is no float" },
		{ { PSORT_BYTES, PSORT_ZEROS_TIE, 0, 4 }, "key 1 is no float" },
		{ { PSORT_INT, PSORT_FOLD_CASE, 0, 4 }, "key 1 is a number" },
		{ { PSORT_FLOAT, PSORT_FOLD_CASE, 0, 4 }, "key 1 is a number" },
		{ { PSORT_UINT, 0, 0, 3 }, "key 1 has length 3" },
		{ { PSORT_INT, 0, 0, 32 }, "key 1 has length 32" },
		{ { PSORT_FLOAT, 0, 0, 16 }, "key 1 has length 16" },
		{ { PSORT_BYTES, 0, 0, 0 }, "key 1 has length 0" },
		{ { PSORT_CHAR_ARRAY, 0, 0, 0 }, "key 1 has length 0" },
		{ { PSORT_CHAR_POINTER, 0, 0, 1 }, "key 1 has length 1" },
		{ { PSORT_SLICE, 0, 0, sizeof(void *) }, "sizeof(struct psort_slice)" },
		{ { PSORT_RECORD, 0, 0, 27 }, "key 1 has length 27" },
		{ { PSORT_UINT, 0, ROW_BYTES - 3, 4 }, "key 1 (offset 37, length 4) lies outside" },
		{ { PSORT_UINT, 0, SIZE_MAX, 2 }, "lies outside" },
		{ { PSORT_BYTES, 0, 2, SIZE_MAX }, "lies outside" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct psort_key keys[] = { { PSORT_UINT, 0, 0, 1 }, cases[i].key };

		assert_invalid_order(&(struct psort_order){ ROW_BYTES, keys, 2 }, ROWS,
				     cases[i].words);
		assert_invalid_order(&(struct psort_order){ ROW_BYTES, keys, 2 }, 0,
				     cases[i].words);
	}
}

static void a_bad_order_is_refused(void **state)
{
	const struct psort_key key = { PSORT_UINT, 0, 0, 1 };

	(void)state;
	assert_invalid_order(NULL, ROWS, "the order is NULL");
	assert_invalid_order(&(struct psort_order){ ROW_BYTES }, ROWS, "no key and no comparator");
	assert_invalid_order(&(struct psort_order){ ROW_BYTES, NULL, 1 }, ROWS, "keys is NULL");
	assert_invalid_order(&(struct psort_order){ 0, &key, 1 }, ROWS, "row_size is 0");
	assert_invalid_order(&(struct psort_order){ ROW_BYTES, &key, 1 }, SIZE_MAX / 8,
			     "overflows");
	assert_invalid_order(&(struct psort_order){ 2, &key, 1 }, SIZE_MAX / 2, "overflows");
	assert_invalid_order(&(struct psort_order){ ROW_BYTES, &key, 1, .flags = 4 }, ROWS,
			     "unknown flag");
	assert_invalid_order(
		&(struct psort_order){ ROW_BYTES, &key, 1, .flags = PSORT_ROWS_ARE_POINTERS }, ROWS,
		"rows are pointers");
}

static void check_bad_row(size_t count, size_t bad, bool sorted)
{
	const struct psort_key slice_key = { PSORT_SLICE, 0, 0, sizeof(struct psort_slice) };
	const struct psort_order by_pointer = { sizeof(void *), record_order.keys, 1,
						.flags = PSORT_ROWS_ARE_POINTERS };
	struct psort_record *const records = random_records(count, 1);
	struct psort_slice *const slices = allocate(count, sizeof *slices);
	const void **const pointers = allocate(count, sizeof *pointers);
	char words[32];

	if (sorted)
		assert_ok(psort_sort_records(records, count));
	for (size_t i = 0; i < count; i++) {
		slices[i] =
			(struct psort_slice){ i == bad ? NULL : records[i].key, records[i].length };
		pointers[i] = i == bad ? NULL : &records[i];
	}
	records[bad].length = (uint8_t)(bad % 2 ? PSORT_RECORD_KEY_MAX + 1 : 255);
	snprintf(words, sizeof words, "row %zu", bad);
	assert_invalid(records, count, &record_order, count * sizeof *records, words);
	assert_invalid(pointers, count, &by_pointer, count * sizeof *pointers, words);
	assert_invalid(slices, count, &(struct psort_order){ sizeof *slices, &slice_key, 1 },
		       count * sizeof *slices, words);
	free(pointers);
	free(slices);
	free(records);
}

static void a_row_that_holds_no_key_is_named(void **state)
{
	static const size_t counts[] = { 1, 50, 1000, 20000 };

	(void)state;
	for (size_t i = 0; i < COUNT(counts); i++) {
		check_bad_row(counts[i], 0, false);
		check_bad_row(counts[i], counts[i] - 1, false);
		check_bad_row(counts[i], counts[i] * 7 / 9, false);
		check_bad_row(counts[i], counts[i] * 7 / 9, true);
	}
}

static void null_is_only_for_no_rows(void **state)
{
	struct psort_record record = { 0 };
	size_t bounds[3] = { 1, 1, 1 };

	(void)state;
	assert_ok(psort_sort(NULL, 0, &record_order));
	assert_ok(psort_argsort(NULL, 0, &record_order, NULL));
	assert_ok(psort_permute(NULL, 0, 1, NULL));
	assert_ok(psort_split(NULL, 0, &record_order, 2, bounds));
	assert_int_equal(bounds[0] | bounds[1] | bounds[2], 0);
	assert_fails(psort_sort_records(NULL, 1), -EINVAL, "the array is NULL");
	assert_fails(psort_argsort(&record, 1, &record_order, NULL), -EINVAL, "indices is NULL");
	assert_fails(psort_permute(&record, 1, sizeof record, NULL), -EINVAL, "indices is NULL");
	assert_fails(psort_split(&record, 1, &record_order, 0, bounds), -EINVAL, "at least 1 part");
	assert_fails(psort_split(&record, 1, &record_order, 1, NULL), -EINVAL, "bounds");
}

static void permute_takes_only_a_permutation(void **state)
{
	char rows[] = "abc";

	(void)state;
	assert_fails(psort_permute(rows, 3, 1, (size_t[]){ 2, 0, 2 }), -EINVAL,
		     "indices[2] is 2, a repeat");
	assert_fails(psort_permute(rows, 3, 1, (size_t[]){ 1, 3, 0 }), -EINVAL,
		     "indices[1] is 3, past the end");
	assert_string_equal(rows, "abc");
	assert_ok(psort_permute(rows, 3, 1, (size_t[]){ 2, 0, 1 }));
	assert_string_equal(rows, "cab");
}

static void indices_that_overlap_the_rows(void **state)
{
	enum { MANY = 1000 };
	static const struct psort_key key = { PSORT_UINT, 0, 0, sizeof(size_t) };
	static const struct psort_order order = { sizeof(size_t), &key, 1 };
	size_t rows[MANY];
	const struct psort_column column = { sizeof column, PSORT_UINT, 0,
					     sizeof *rows,  rows,	.first = 2 };

	(void)state;
	for (size_t i = 0; i < MANY; i++)
		rows[i] = (i * 7 + 1) % MANY;
	assert_fails(psort_argsort(rows, MANY, &order, rows), -EINVAL, "overlaps");
	assert_fails(psort_argsort_columns(&column, 1, 2, 2, rows + 3), -EINVAL, "overlaps");
	assert_ok(psort_permute(rows, MANY, sizeof *rows, rows));
	for (size_t i = 0; i < MANY; i++)
		assert_int_equal(rows[i], (i * 49 + 8) % MANY);
	assert_ok(psort_argsort_columns(&column, 1, 2, 2, rows));
	assert_true(rows[0] == 0 && rows[1] == 1);
}

/* Older headers give a program a shorter struct, and newer ones a longer. */
static void sized_structs_may_be_shorter_or_longer(void **state)
{
	struct {
		struct psort_options known;
		uint64_t added;
	} options = {
		{ .size = offsetof(struct psort_options, dispatch), .workers = 2, .io_bytes = 1 }
	};
	struct psort_record *const input = random_records(300, 1), *const rows =
									   copy_records(input, 300);
	struct {
		struct psort_request known;
		uint64_t added;
	} request = { { offsetof(struct psort_request, indices), rows, 300, &record_order,
			.limit = 1 } };
	struct psort_driver *driver, *other;
	struct psort_job *job;

	(void)state;
	assert_ok(psort_driver_new(&driver, &options.known));
	assert_ok(psort_driver_submit(driver, &request.known, &job));
	assert_ok(psort_job_wait(job));
	psort_job_free(job);
	assert_true(is_sort_of(rows, input, 300));

	options.known = (struct psort_options){ .size = sizeof options };
	request.known.size = sizeof request;
	assert_ok(psort_driver_new(&other, &options.known));
	psort_driver_free(other);
	assert_ok(psort_driver_submit(driver, &request.known, &job));
	psort_job_free(job);

	options.added = request.added = 1;
	assert_fails(psort_driver_new(&other, &options.known), -EINVAL, "does not have");
	assert_fails(psort_driver_submit(driver, &request.known, &job), -EINVAL, "does not have");
	options.known.size = request.known.size = 0;
	assert_fails(psort_driver_new(&other, &options.known), -EINVAL,
		     "sizeof(struct psort_options)");
	assert_fails(psort_driver_submit(driver, &request.known, &job), -EINVAL,
		     "sizeof(struct psort_request)");
	psort_driver_free(driver);
	free(rows);
	free(input);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bad_key_is_named),
		cmocka_unit_test(a_bad_order_is_refused),
		cmocka_unit_test(a_row_that_holds_no_key_is_named),
		cmocka_unit_test(null_is_only_for_no_rows),
		cmocka_unit_test(permute_takes_only_a_permutation),
		cmocka_unit_test(indices_that_overlap_the_rows),
		cmocka_unit_test(sized_structs_may_be_shorter_or_longer),
	};

	return RUN_TESTS(tests);
}
