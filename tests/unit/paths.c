/* Each special way is taken for the input that it is meant for, and gives the reference's bytes. */
#include "engine/chunk.h"
#include "engine/look.h"
#include "kernel/kernel.h"
#include "sort/by_number.h"
#include "split/deal.h"
#include "support/reference.h"
#include "support/shrink.h"
#include "support/test.h"

#include <stdlib.h>

enum { ROWS = 100000 };

enum path {
	SPLIT = 1 << 0,
	IN_PLACE = 1 << 1,
	MERGED = 1 << 2,
	REVERSED = 1 << 3,
	FRONT = 1 << 4,
	COUNTED = 1 << 5,
	NUMBERS = 1 << 6,
	BY_NUMBER = 1 << 7, /* within a chunk */
};

static atomic_uint taken;
static atomic_size_t most_split, largest_chunk;

static void raise_to(atomic_size_t *most, size_t value)
{
	for (size_t old = *most; old < value && !atomic_compare_exchange_weak(most, &old, value);)
		continue;
}

/* Notes path if the function's result is not 0. */
#define SPY(type, name, path, parameters, ...)                  \
	type __real_##name parameters;                          \
	type __wrap_##name parameters;                          \
	type __wrap_##name parameters                           \
	{                                                       \
		const type result = __real_##name(__VA_ARGS__); \
                                                                \
		taken |= result ? (path) : 0;                   \
		return result;                                  \
	}

SPY(bool, psi_deal, deal->in_scratch ? SPLIT : SPLIT | IN_PLACE, (struct psi_deal * deal), deal)
SPY(bool, psi_merge_stretches, MERGED,
    (const struct psi_range *range, const struct psi_stretch *stretches, size_t count), range,
    stretches, count)
SPY(size_t, psi_select_front, FRONT, (const struct psi_range *range), range)
SPY(bool, psi_sort_by_counting, COUNTED, (const struct psi_range *range), range)
SPY(bool, psi_sort_bare_numbers, NUMBERS, (const struct psi_range *range), range)
SPY(bool, psi_sort_by_number, BY_NUMBER,
    (const struct psi_chunk *chunk, uint64_t *work, unsigned char *to), chunk, work, to)

void __real_psi_split_and_sort(struct psi_range range);
void __wrap_psi_split_and_sort(struct psi_range range);
void __real_psi_reverse_run(const struct psi_range *range, size_t first, size_t count,
			    const uint64_t *ties);
void __wrap_psi_reverse_run(const struct psi_range *range, size_t first, size_t count,
			    const uint64_t *ties);
size_t __real_psi_finish_chunk(const struct psi_range *range, struct psi_chunk_memory memory,
			       struct psi_place shared, bool uniform);
size_t __wrap_psi_finish_chunk(const struct psi_range *range, struct psi_chunk_memory memory,
			       struct psi_place shared, bool uniform);

void __wrap_psi_split_and_sort(struct psi_range range)
{
	raise_to(&most_split, range.count);
	__real_psi_split_and_sort(range);
}

void __wrap_psi_reverse_run(const struct psi_range *range, size_t first, size_t count,
			    const uint64_t *ties)
{
	taken |= REVERSED;
	__real_psi_reverse_run(range, first, count, ties);
}

size_t __wrap_psi_finish_chunk(const struct psi_range *range, struct psi_chunk_memory memory,
			       struct psi_place shared, bool uniform)
{
	raise_to(&largest_chunk, range->count);
	return __real_psi_finish_chunk(range, memory, shared, uniform);
}

struct row {
	uint32_t key;
	uint32_t position;
};

static int by_key(const void *a, const void *b, void *context)
{
	(void)context;
	return reference_compare(
		a, b,
		&(struct psort_order){ sizeof(struct row),
				       &(struct psort_key)PSORT_KEY(struct row, key, 0), 1 });
}

static const struct psort_key key = PSORT_KEY(struct row, key, 0);
static const struct psort_order orders[] = { { sizeof(struct row), &key, 1 },
					     { sizeof(struct row), .compare = by_key } };

/* Sorts the first limit rows, checks them, and returns the paths that the engine took. */
static unsigned sort(void *rows, const struct psort_order *order, size_t limit)
{
	void *const expected = reference_sort(rows, ROWS, order);

	taken = 0;
	most_split = largest_chunk = 0;
	assert_ok(psort_partial_sort(rows, ROWS, order, limit));
	assert_true(memcmp(rows, expected, limit * order->row_size) == 0);
	assert_true(limit == ROWS || is_permutation(rows, expected, ROWS, order->row_size));
	free(expected);
	return taken & ~(unsigned)BY_NUMBER;
}

/* Each letter is an equal share of the rows: /  rises, \ falls, - is level and ? is random. */
static struct row *draw(const char *shape)
{
	static struct row rows[ROWS];
	const size_t shares = strlen(shape);
	uint64_t seed = shares;

	for (uint32_t i = 0, start = 0; i < ROWS; i++) {
		const char letter = shape[i * shares / ROWS];

		start = i && letter != shape[(i - 1) * shares / ROWS] ? i : start;
		rows[i].key = letter == '/'  ? (i - start) / 3 :
			      letter == '\\' ? (ROWS - i) / 3 :
			      letter == '-'  ? 7 :
					       (uint32_t)random_below(&seed, ROWS / 3);
		rows[i].position = i;
	}
	return rows;
}

static void runs_are_merged(void **state)
{
	(void)state;
	for (const struct psort_order *order = orders; order < orders + COUNT(orders); order++) {
		assert_int_equal(sort(draw("/"), order, ROWS), 0);
		assert_int_equal(sort(draw("-"), order, ROWS), 0);
		assert_int_equal(sort(draw("\\"), order, ROWS), REVERSED);
		assert_int_equal(sort(draw("\\\\--"), order, ROWS), REVERSED);
		assert_int_equal(sort(draw("/\\/"), order, ROWS), REVERSED | MERGED);
		assert_true(sort(draw("/////////?"), order, ROWS) & MERGED);
		assert_in_range(most_split, ROWS / 10, ROWS / 5);
		assert_true(sort(draw("?/////////"), order, ROWS) & MERGED);
		assert_in_range(most_split, ROWS / 10, ROWS / 5);
		assert_int_equal(sort(draw("/???"), order, ROWS), SPLIT | IN_PLACE);
	}
}

static void the_first_few_take_one_scan(void **state)
{
	static const char *const shapes[] = { "?", "/", "\\", "-" };

	(void)state;
	for (size_t i = 0; i < COUNT(shapes) * COUNT(orders); i++) {
		assert_true(sort(draw(shapes[i / COUNT(orders)]), &orders[i % COUNT(orders)], 100) &
			    FRONT);
		assert_true(most_split < ROWS / 50);
	}
}

/* Few values make ties at the threshold. Words near the ends of their range are NaNs as floats. */
static void the_first_few_numbers_take_one_scan(void **state)
{
	static const enum psort_type types[] = { PSORT_UINT, PSORT_INT, PSORT_FLOAT };
	static uint64_t words[ROWS];
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < 4 * COUNT(types) * 5; i++) {
		const size_t width = i & 1 ? 4 : 8, kind = i / 4 / COUNT(types);
		const struct psort_key number = { types[i / 4 % COUNT(types)],
						  i & 2 ? PSORT_DESCENDING : 0, 0, width };

		for (size_t at = 0; at < ROWS; at++) {
			const uint64_t random = next_random(&seed);
			const uint64_t kinds[] = { random, 0, UINT64_MAX, random % 4 - 2,
						   random % 2000 ? UINT64_MAX - random % 3 :
								   random };

			psi_word_set(words, at, width, kinds[kind]);
		}
		shrink_engine(i, 2); /* to the usual engine, so few numbers are not worth a scan */
		assert_true(sort(words, &(struct psort_order){ width, &number, 1 }, 90) & FRONT);
	}
	restore_engine();
}

static void short_numbers_are_counted(void **state)
{
	(void)state;
	for (size_t i = 0; i < 8; i++) {
		const struct psort_key number = { i & 1 ? PSORT_INT : PSORT_UINT,
						  i & 2 ? PSORT_DESCENDING : 0, 0, i & 4 ? 2 : 1 };

		assert_int_equal(
			sort(draw("?"), &(struct psort_order){ number.length, &number, 1 }, ROWS),
			COUNTED);
	}
}

/* The keys end their rows. Those of 4 bytes lie around zero, and 1 in 5,000 anywhere. */
static void short_rows_are_dealt_by_digits(void **state)
{
	static unsigned char rows[8 * ROWS];
	static const size_t shapes[][2] = { { 8, 4 }, { 8, 2 }, { 8, 1 }, { 4, 2 }, { 4, 1 } };
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < 4 * COUNT(shapes); i++) {
		const size_t size = shapes[i / 4][0], width = shapes[i / 4][1];
		const struct psort_key number = { i & 1 ? PSORT_INT : PSORT_UINT,
						  i & 2 ? PSORT_DESCENDING : 0, size - width,
						  width };

		for (size_t at = 0; at < ROWS; at++) {
			psi_word_set(rows, at, size, next_random(&seed));
			if (width == 4 && at % 5000)
				psi_word_set(rows, 2 * at + 1, width,
					     random_below(&seed, 1 << 24) - (1 << 23));
		}
		assert_int_equal(sort(rows, &(struct psort_order){ size, &number, 1 }, ROWS),
				 SPLIT | IN_PLACE);
		assert_true(taken & BY_NUMBER || !psi_kernel()->words32.beats_radix);
	}
}

static void bare_numbers_stay_in_place(void **state)
{
	const struct psort_key number = { PSORT_INT, PSORT_DESCENDING, 0, 4 };

	(void)state;
	assert_int_equal(sort(draw("?"), &(struct psort_order){ 4, &number, 1 }, ROWS),
			 psi_kernel()->words32.beats_radix ? NUMBERS : SPLIT | IN_PLACE);
}

static void chunks_are_balanced(void **state)
{
	(void)state;
	for (const struct psort_order *order = orders; order < orders + COUNT(orders); order++) {
		lend_lanes(4);
		assert_int_equal(sort(draw("?"), order, ROWS), SPLIT);
		/* Each lane gets eight, and none is three times the mean. */
		assert_in_range(largest_chunk, ROWS / 64, 3 * ROWS / 32);
	}
	restore_engine();
}

static void what_outgrows_the_scratch_is_split_in_place(void **state)
{
	unsigned paths = 0;

	(void)state;
	for (uint64_t seed = 0; seed < 3; seed++) {
		shrink_engine(seed, 2);
		paths |= sort(draw("?"), orders, ROWS);
	}
	restore_engine();
	assert_int_equal(paths, SPLIT | IN_PLACE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_are_merged),
		cmocka_unit_test(the_first_few_take_one_scan),
		cmocka_unit_test(the_first_few_numbers_take_one_scan),
		cmocka_unit_test(short_numbers_are_counted),
		cmocka_unit_test(short_rows_are_dealt_by_digits),
		cmocka_unit_test(bare_numbers_stay_in_place),
		cmocka_unit_test(chunks_are_balanced),
		cmocka_unit_test(what_outgrows_the_scratch_is_split_in_place),
	};

	return RUN_TESTS(tests);
}
