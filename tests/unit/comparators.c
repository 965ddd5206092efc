/* Comparators that are sloppy, that lie, that sort, and that know the locale. */
#include "merge/sort.h"
#include "support/reference.h"
#include "support/test.h"

#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>

struct row {
	uint32_t value;
	uint32_t position;
	uint32_t check; /* the position inverted, so that a comparator can tell a real row */
};

typedef int compare_fn(const void *a, const void *b, void *context);

static const struct psort_key value_key = PSORT_KEY(struct row, value, 0);
static const struct psort_order by_value = { sizeof(struct row), &value_key, 1 };
static const size_t counts[] = { 2, 3, 5, 128, 129, 1000, 16384 };

static atomic_uint_fast64_t calls;
static atomic_bool went_wrong;

static struct row *make_rows(size_t count, uint64_t values)
{
	struct row *const rows = allocate(count, sizeof *rows);
	uint64_t seed = count;

	for (uint32_t i = 0; i < count; i++)
		rows[i] = (struct row){ (uint32_t)(next_random(&seed) % values), i, ~i };
	return rows;
}

static uint32_t value_of(const void *address)
{
	const struct row *const row = address;

	if (row->check != ~row->position)
		went_wrong = true;
	return row->value;
}

static int honest(const void *a, const void *b)
{
	return (value_of(a) > value_of(b)) - (value_of(a) < value_of(b));
}

static int never_negative(const void *a, const void *b)
{
	return value_of(a) > value_of(b);
}

static int never_zero_for_less(const void *a, const void *b)
{
	return value_of(a) > value_of(b) ? INT32_MAX : INT32_MIN;
}

static int never_zero_for_more(const void *a, const void *b, void *context)
{
	(void)context;
	return value_of(a) < value_of(b) ? -1 : 1;
}

static int overflowing(const void *a, const void *b, void *context)
{
	(void)context;
	return (int)(value_of(a) - value_of(b));
}

static int at_random(const void *a, const void *b, void *context)
{
	uint64_t seed = calls++ + value_of(a) + value_of(b);

	(void)context;
	return (int)random_below(&seed, 3) - 1;
}

static int always_after(const void *a, const void *b, void *context)
{
	(void)context;
	return 1 + (int)((value_of(a) ^ value_of(b)) & 1);
}

/* Asserts that rows are the stable sort of what make_rows gave, and frees them. */
static void finish_sorted(struct row *rows, size_t count, uint64_t values)
{
	struct row *const input = make_rows(count, values);
	void *const expected = reference_sort(input, count, &by_value);

	assert_true(memcmp(rows, expected, count * sizeof *rows) == 0);
	assert_false(went_wrong);
	free(expected);
	free(input);
	free(rows);
}

static int call_plainly(const void *a, const void *b, void *context)
{
	return (*(int (**)(const void *, const void *))context)(a, b);
}

static void compare_agrees_with_the_sort(void **state)
{
	int (*comparators[])(const void *, const void *) = { honest, never_negative,
							     never_zero_for_less };
	const struct psort_key tying = PSORT_KEY(struct row, position, 0);
	const struct row low = { 1, 0, ~0U }, high = { 2, 0, ~0U }, high_too = high;

	(void)state;
	for (size_t c = 0; c < COUNT(comparators); c++)
		for (size_t keys = 0; keys < 2; keys++) {
			const struct psort_order order = { sizeof low, &tying, keys, call_plainly,
							   &comparators[c] };

			assert_true(psort_compare(&low, &high, &order) < 0);
			assert_true(psort_compare(&high, &low, &order) > 0);
			assert_int_equal(psort_compare(&high, &high_too, &order), 0);
		}
}

static void qsort_is_stable_if_positive_means_after(void **state)
{
	int (*const comparators[])(const void *, const void *) = { honest, never_negative,
								   never_zero_for_less };

	(void)state;
	for (size_t c = 0; c < COUNT(comparators); c++)
		for (size_t i = 0; i < COUNT(counts); i++) {
			const uint64_t values = c == 1 ? 3 : counts[i] / 2;
			struct row *const rows = make_rows(counts[i], values);

			psort_qsort(rows, counts[i], sizeof *rows, comparators[c]);
			finish_sorted(rows, counts[i], values);
		}
}

static void check_bad_comparator(compare_fn *compare, size_t count, uint64_t values)
{
	static const struct psort_key coarse = { PSORT_UINT, 0, offsetof(struct row, value), 1 };
	struct row *const input = make_rows(count, values), *const rows = make_rows(count, values);
	size_t *const indices = allocate(count, sizeof *indices), bounds[4];
	struct psort_order order = { sizeof *rows, &coarse, 0, compare };

	psort_qsort_r(rows, count, sizeof *rows, compare, NULL);
	for (; order.key_count < 2; order.key_count++) {
		assert_ok(psort_partial_sort(rows, count, &order, 1 + count / 100));
		assert_ok(psort_split(rows, count, &order, 3, bounds));
		assert_ok(psort_argsort(rows, count, &order, indices));
		assert_ok(psort_permute(rows, count, sizeof *rows, indices));
	}
	psi_merge_in_place(&(struct psi_comparer){ .with_context = compare }, rows, count,
			   sizeof *rows, NULL, 0, NULL);
	assert_true(is_permutation(rows, input, count, sizeof *rows));
	assert_false(went_wrong);
	free(indices);
	free(rows);
	free(input);
}

static void a_bad_comparator_loses_no_row(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT(counts); i++) {
		check_bad_comparator(never_zero_for_more, counts[i], 3);
		check_bad_comparator(overflowing, counts[i], UINT32_MAX);
		check_bad_comparator(at_random, counts[i], 100);
		check_bad_comparator(always_after, counts[i], 100);
	}
}

static int counting(const void *a, const void *b, void *lies)
{
	const uint64_t call = calls++;

	return lies && call % 97 == 96 ? !never_negative(a, b) : never_negative(a, b);
}

/* Where a comparator lies now and then, the rows still look nearly sorted, and none is lost. */
static void nearly_sorted_rows_need_few_comparisons(void **state)
{
	enum { ROWS = 4000 };
	struct row *const input = make_rows(ROWS, ROWS / 2), *const rows = make_rows(ROWS, 1);

	(void)state;
	for (uint32_t i = 0; i < ROWS; i++)
		input[i].value = i % 100 == 99 ? input[i].value : i / 2;

	void *const expected = reference_sort(input, ROWS, &by_value);

	calls = 0;
	psort_qsort_r(memcpy(rows, input, ROWS * sizeof *rows), ROWS, sizeof *rows, counting, NULL);
	assert_true(memcmp(rows, expected, ROWS * sizeof *rows) == 0);
	assert_in_range(calls, ROWS, 2 * ROWS);
	psort_qsort_r(memcpy(rows, input, ROWS * sizeof *rows), ROWS, sizeof *rows, counting, rows);
	assert_true(is_permutation(rows, input, ROWS, sizeof *rows));
	assert_false(went_wrong);
	free(expected);
	free(rows);
	free(input);
}

static void rows_merge_with_and_without_a_buffer(void **state)
{
	const struct psi_comparer comparer = { .plain = honest };

	(void)state;
	for (size_t count = 0; count < 3000; count += 1 + count / 8) {
		struct row *const spare = count % 2 ? NULL : allocate(count / 2, sizeof *spare);
		struct row *const rows = make_rows(count, 1 + count / 3);

		psi_merge_in_place(&comparer, rows, count, sizeof *rows, spare,
				   spare ? count / 2 * sizeof *spare : 0, NULL);
		finish_sorted(rows, count, 1 + count / 3);
		free(spare);
	}
}

/* Now and then it sorts enough to start threads of its own. */
static int sorts_too(const void *a, const void *b)
{
	const size_t count = calls++ % 65536 ? 2 : 20000;
	uint32_t *const values = allocate(count, sizeof *values);

	values[0] = value_of(a);
	values[1] = value_of(b);
	if (psort_sort_u32(values, count))
		went_wrong = true;

	const bool after = values[count - 1] != value_of(b);

	free(values);
	return after;
}

static void a_comparator_may_sort(void **state)
{
	struct row *const rows = make_rows(16384, 8);

	(void)state;
	psort_qsort(rows, 16384, sizeof *rows, sorts_too);
	finish_sorted(rows, 16384, 8);
}

static int minds_the_locale(const void *a, const void *b, void *locale)
{
	if (uselocale((locale_t)0) != locale)
		went_wrong = true;
	return honest(a, b);
}

static void every_lane_has_the_callers_locale(void **state)
{
	const locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	struct row *const rows = make_rows(40000, 999);

	(void)state;
	uselocale(locale);
	psort_qsort_r(rows, 40000, sizeof *rows, minds_the_locale, locale);
	uselocale(LC_GLOBAL_LOCALE);
	freelocale(locale);
	finish_sorted(rows, 40000, 999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(qsort_is_stable_if_positive_means_after),
		cmocka_unit_test(compare_agrees_with_the_sort),
		cmocka_unit_test(a_bad_comparator_loses_no_row),
		cmocka_unit_test(nearly_sorted_rows_need_few_comparisons),
		cmocka_unit_test(rows_merge_with_and_without_a_buffer),
		cmocka_unit_test(a_comparator_may_sort),
		cmocka_unit_test(every_lane_has_the_callers_locale),
	};

	return RUN_TESTS(tests);
}
