/*
 * Columns with known answers, and all that is refused. tests/support/columns.c draws random ones.
 */
#include "support/reference.h"
#include "support/test.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define COLUMN(...) ((struct psort_column){ sizeof(struct psort_column), __VA_ARGS__ })

static void nulls_nans_and_zeros_take_their_places(void **state)
{
	static const double values[] = { 7, 0.0, (double)NAN, 7, -0.0, (double)INFINITY };
	static const uint8_t valid = 0x37; /* the second 7 is null */
	static const struct {
		unsigned flags;
		size_t order[COUNT(values)];
	} cases[] = {
		{ 0, { 4, 1, 0, 5, 2, 3 } },
		{ PSORT_DESCENDING, { 5, 0, 1, 4, 2, 3 } },
		{ PSORT_ZEROS_TIE, { 1, 4, 0, 5, 2, 3 } },
		{ PSORT_NULLS_FIRST, { 3, 2, 4, 1, 0, 5 } },
		{ PSORT_NULLS_FIRST | PSORT_DESCENDING, { 3, 2, 5, 0, 1, 4 } },
		{ PSORT_NAN_GREATEST | PSORT_DESCENDING, { 2, 5, 0, 1, 4, 3 } },
		{ PSORT_NAN_GREATEST | PSORT_NULLS_FIRST, { 3, 4, 1, 0, 5, 2 } },
	};
	size_t indices[COUNT(values)];

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_ok(psort_argsort_columns(
			&COLUMN(PSORT_FLOAT, cases[i].flags, 8, values, NULL, &valid), 1,
			COUNT(values), SIZE_MAX, indices));
		assert_memory_equal(indices, cases[i].order, sizeof indices);
	}
}

/* So few values that each has a code, but for some that a sample misses. */
static void rare_values_among_common_ones(void **state)
{
	enum { ROWS = 70000 };
	static struct row {
		int64_t first, second;
	} rows[ROWS];
	static int64_t first[ROWS], second[ROWS];
	static size_t indices[ROWS];
	const struct psort_key keys[] = { PSORT_KEY(struct row, first, 0),
					  PSORT_KEY(struct row, second, PSORT_DESCENDING) };
	const struct psort_column columns[] = { COLUMN(PSORT_INT, 0, 8, first),
						COLUMN(PSORT_INT, PSORT_DESCENDING, 8, second) };
	uint64_t seed = 1;

	(void)state;
	for (size_t rare = 0; rare <= 300; rare += 150) {
		for (size_t i = 0; i < ROWS; i++) {
			first[i] = (int64_t)(i < rare ? random_below(&seed, 1200) :
							100 * random_below(&seed, 10)) -
				   100;
			second[i] = (int64_t)(rare == 300 ? next_random(&seed) :
							    random_below(&seed, 50));
			rows[i] = (struct row){ first[i], second[i] };
		}

		size_t *const expected = reference_argsort(
			rows, ROWS, &(struct psort_order){ sizeof *rows, keys, 2 });

		assert_ok(psort_argsort_columns(columns, 2, ROWS, ROWS, indices));
		assert_memory_equal(indices, expected, sizeof indices);
		free(expected);
	}
}

static void assert_invalid(const struct psort_column *columns, size_t column_count, size_t count,
			   const char *words)
{
	size_t *const indices = allocate(count, sizeof *indices);
	const struct psort_request request = { sizeof request, .count = count, .indices = indices,
					       .columns = columns, .column_count = column_count };
	struct psort_driver *driver;

	assert_fails(psort_argsort_columns(columns, column_count, count, count, indices), -EINVAL,
		     words);
	assert_ok(psort_driver_new(&driver, NULL));
	assert_fails(psort_driver_run(driver, &request), -EINVAL, words);
	psort_driver_free(driver);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(indices[i], 0);
	free(indices);
}

static void a_bad_column_is_named(void **state)
{
	static const int32_t rising[] = { 0, 1, 2, 3 }, backwards[] = { 0, 2, 1, 3 };
	static const int64_t negative[] = { -1, 0, 1, 2 };
	static const struct psort_slice slices[3] = { [2] = { NULL, 1 } };
	static const struct psort_record records[3] = { [1] = { 28 } };
	const struct {
		struct psort_column column;
		const char *words;
	} cases[] = {
		{ { 8 }, "column 1 has another size" },
		{ COLUMN((enum psort_type)0, 0, 4, rising), "column 1 has the unknown type 0" },
		{ COLUMN(PSORT_INT, PSORT_ZEROS_TIE, 4, rising), "column 1 is no float" },
		{ COLUMN(PSORT_INT, PSORT_FOLD_CASE, 4, rising), "column 1 is a number" },
		{ COLUMN(PSORT_OFFSET_TEXT, 0, 2, rising, "abc"), "4 or 8 for an offset" },
		{ COLUMN(PSORT_INT, 0, 4), "column 1 has no values" },
		{ COLUMN(PSORT_INT, 0, 4, rising, "abc"), "column 1 has text" },
		{ COLUMN(PSORT_INT, 0, 4, rising, .first = SIZE_MAX - 1), "overflow" },
		{ COLUMN(PSORT_OFFSET_TEXT, 0, 4, backwards, "abc"),
		  "row 1: column 1 has offsets" },
		{ COLUMN(PSORT_OFFSET_TEXT, 0, 8, negative, "abc"), "row 0: column 1 has offsets" },
		{ COLUMN(PSORT_OFFSET_TEXT, 0, 4, rising),
		  "row 0: column 1 has 1 bytes, but its text" },
		{ COLUMN(PSORT_SLICE, 0, sizeof *slices, slices),
		  "row 2: column 1 is a NULL slice" },
		{ COLUMN(PSORT_RECORD, 0, sizeof *records, records),
		  "row 1: column 1 is a record" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_invalid(
			(struct psort_column[]){ COLUMN(PSORT_INT, 0, 4, rising), cases[i].column },
			2, 3, cases[i].words);
	assert_invalid(NULL, 1, 3, "no columns");
	assert_invalid(&cases[0].column, 0, 3, "no columns");
	assert_invalid(&(struct psort_column){ 0 }, 1, 3, "psort_column.size is 0");
}

static void a_late_bad_offset_is_found_before_any_text_is_read(void **state)
{
	enum { ROWS = 50000 };
	int32_t *const offsets = allocate(ROWS + 1, sizeof *offsets);

	(void)state;
	offsets[ROWS - 1] = INT32_MAX;
	assert_invalid(&COLUMN(PSORT_OFFSET_TEXT, 0, 4, offsets, ""), 1, ROWS,
		       "row 49999: column 0");
	free(offsets);
}

static void columns_of_another_version_are_stepped_over_by_their_size(void **state)
{
	static const int8_t first[] = { 1, 1, 0 }, second[] = { 5, 4, 9 };
	struct {
		struct psort_column known;
		size_t later;
	} columns[] = { { { sizeof *columns, PSORT_INT, 0, 1, first } },
			{ { sizeof *columns, PSORT_INT, 0, 1, second } } };
	size_t indices[3];

	(void)state;
	assert_ok(psort_argsort_columns(&columns->known, 2, 3, 3, indices));
	assert_memory_equal(indices, ((size_t[]){ 2, 1, 0 }), sizeof indices);
	columns[1].later = 1;
	assert_invalid(&columns->known, 2, 3, "sets a field");
}

static void columns_need_indices_and_exclude_rows(void **state)
{
	int values[] = { 2, 1 };
	const struct psort_column column = COLUMN(PSORT_INT, 0, sizeof *values, values);
	struct psort_request request = { sizeof request, .count = 2, .columns = &column,
					 .column_count = 1 };
	struct psort_driver *driver;

	(void)state;
	assert_ok(psort_argsort_columns(&column, 1, 2, 0, NULL));
	assert_ok(psort_argsort_columns(&COLUMN(PSORT_INT, 0, 4), 1, 0, 5, NULL));
	assert_fails(psort_argsort_columns(&column, 1, 2, 1, NULL), -EINVAL, "indices is NULL");
	assert_ok(psort_driver_new(&driver,
				   &(struct psort_options){ sizeof(struct psort_options), 3 }));
	assert_int_equal(psort_driver_workers(driver), 3);
	assert_int_equal(psort_driver_workers(NULL), 0);
	assert_fails(psort_driver_run(driver, &request), -EINVAL, "indices is NULL");
	request.rows = values;
	assert_fails(psort_driver_run(driver, &request), -EINVAL, "in place of rows");
	assert_fails(psort_driver_run(driver, NULL), -EINVAL, "the request is NULL");
	psort_driver_free(driver);
}

static void gathering_may_repeat_rows_but_not_leave_them(void **state)
{
	enum { PICKS = 200000 };
	static char out[PICKS];
	static size_t indices[PICKS];

	(void)state;
	for (size_t i = 0; i < PICKS; i++)
		indices[i] = i * i % 3;
	indices[PICKS - 1] = 3;
	assert_fails(psort_gather(out, "abc", 3, 1, indices, PICKS), -EINVAL,
		     "indices[199999] is 3");
	assert_null(memchr(out, 'a', PICKS));
	assert_ok(psort_gather(out, "abcd", 4, 1, indices, PICKS));
	for (size_t i = 0; i < PICKS; i++)
		assert_int_equal(out[i], 'a' + indices[i]);
	assert_fails(psort_gather(out + 1, out, 2, 1, indices, 2), -EINVAL, "overlaps");
	assert_fails(psort_gather(indices, out, 2, 1, indices, 2), -EINVAL, "overlaps");
	assert_fails(psort_gather(out, "ab", 2, 1, NULL, 2), -EINVAL, "indices is NULL");
	assert_fails(psort_gather(NULL, "ab", 2, 1, indices, 2), -EINVAL, "the array is NULL");
	assert_fails(psort_gather(out, "ab", 2, 0, indices, 2), -EINVAL, "row_size is 0");
	assert_ok(psort_gather(NULL, NULL, 0, 1, NULL, 0));
	assert_fails(psort_unique(out, NULL, NULL), -EINVAL, "count is NULL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nulls_nans_and_zeros_take_their_places),
		cmocka_unit_test(rare_values_among_common_ones),
		cmocka_unit_test(a_bad_column_is_named),
		cmocka_unit_test(a_late_bad_offset_is_found_before_any_text_is_read),
		cmocka_unit_test(columns_of_another_version_are_stepped_over_by_their_size),
		cmocka_unit_test(columns_need_indices_and_exclude_rows),
		cmocka_unit_test(gathering_may_repeat_rows_but_not_leave_them),
	};

	return RUN_TESTS(tests);
}
