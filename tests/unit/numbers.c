/*
 * Plain numbers come back in order and bit for bit, from the typed calls and from any number of
 * lanes.
 */
#include "kernel/word.h"
#include "support/reference.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

enum pattern { ANY_BITS, EDGES, FEW, ONE_OUTLIER, ASCENDING, DESCENDING, ALL_NAN, PATTERNS };

static uint64_t bits_of(enum pattern pattern, size_t i, size_t width, uint64_t *seed)
{
	const uint64_t sign = UINT64_C(1) << (8 * width - 1), random = next_random(seed);
	const uint64_t infinity = width == 4 ? 0x7f800000 : 0x7ff0000000000000;
	const uint64_t edges[] = { 0, 1, infinity - 1, infinity, infinity + 1, sign - 1 };
	const uint64_t bits[PATTERNS] = {
		[ANY_BITS] = random,
		[EDGES] = edges[(random & 0xffff) % COUNT(edges)] | (random & sign),
		[FEW] = random % 3,
		[ONE_OUTLIER] = i == 70 ? 3 : 9,
		[ASCENDING] = i / 3,
		[DESCENDING] = infinity - i / 3,
		[ALL_NAN] = random | infinity | 1,
	};

	return bits[pattern];
}

static int typed_call(const struct psort_key *key, void *values, size_t count)
{
	if (key->type == PSORT_UINT)
		return key->length == 4 ? psort_sort_u32(values, count) :
					  psort_sort_u64(values, count);
	if (key->type == PSORT_INT)
		return key->length == 4 ? psort_sort_i32(values, count) :
					  psort_sort_i64(values, count);
	return key->length == 4 ? psort_sort_f32(values, count) : psort_sort_f64(values, count);
}

/* Without a driver, the typed call sorts. */
static void check(struct psort_driver *driver, struct psort_key key, enum pattern pattern,
		  size_t count)
{
	const size_t width = key.length;
	const struct psort_order order = { .row_size = width, .keys = &key, .key_count = 1 };
	void *const values = allocate(count, width);
	uint64_t seed = count + pattern;

	for (size_t i = 0; i < count; i++)
		psi_word_set(values, i, width, bits_of(pattern, i, width, &seed));

	void *const expected = reference_sort(values, count, &order);

	assert_ok(driver ? psort_driver_sort(driver, values, count, &order) :
			   typed_call(&key, values, count));
	if (memcmp(values, expected, count * width) != 0)
		fail_msg("type %d of %zu bytes, flags %u, pattern %d, %zu values", key.type, width,
			 key.flags, pattern, count);
	free(expected);
	free(values);
}

static const struct psort_key types[] = {
	{ PSORT_UINT, 0, 0, 4 }, { PSORT_INT, 0, 0, 4 }, { PSORT_FLOAT, 0, 0, 4 },
	{ PSORT_UINT, 0, 0, 8 }, { PSORT_INT, 0, 0, 8 }, { PSORT_FLOAT, 0, 0, 8 },
};

static void typed_calls_sort_every_pattern(void **state)
{
	static const size_t counts[] = { 0, 1, 2, 17, 129, 257, 1500 };

	(void)state;
	for (size_t t = 0; t < COUNT(types); t++) {
		for (enum pattern pattern = ANY_BITS; pattern < PATTERNS; pattern++)
			for (size_t i = 0; i < COUNT(counts); i++)
				check(NULL, types[t], pattern, counts[i]);
		check(NULL, types[t], ANY_BITS, 16383 + t % 2);
	}
}

static void lanes_sort_in_both_directions(void **state)
{
	const struct psort_options options = { .size = sizeof options, .workers = 3 };
	struct psort_driver *driver;

	(void)state;
	assert_ok(psort_driver_new(&driver, &options));
	for (size_t t = 0; t < COUNT(types); t++)
		for (enum pattern pattern = ANY_BITS; pattern < PATTERNS; pattern++) {
			struct psort_key key = types[t];

			key.flags = (t + pattern) % 2 ? PSORT_DESCENDING : 0;
			check(driver, key, pattern, 24577 + 7 * t);
		}
	psort_driver_free(driver);
}

/* Up to eight values are counted. The sample misses the stray, which lies anywhere. */
static void few_values_are_sorted_with_or_without_a_stray(void **state)
{
	enum { ROWS = 33001 };
	uint64_t seed = 1;

	(void)state;
	for (size_t round = 0; round < 5 * COUNT(types); round++) {
		struct psort_key key = types[round % COUNT(types)];
		const size_t width = key.length, distinct = 1 + round / 3;
		const struct psort_order order = { .row_size = width,
						   .keys = &key,
						   .key_count = 1 };
		void *const values = allocate(ROWS, width);
		uint64_t choices[10];

		key.flags = round % 4 < 2 ? 0 : PSORT_DESCENDING;
		for (size_t i = 0; i < distinct; i++)
			choices[i] = bits_of(round % 7 ? ANY_BITS : EDGES, i, width, &seed);
		for (size_t i = 0; i < ROWS; i++)
			psi_word_set(values, i, width, choices[random_below(&seed, distinct)]);
		if (round % 5 < 2)
			psi_word_set(values, round % 5 ? ROWS - 1 : random_below(&seed, ROWS),
				     width, 77);

		void *const expected = reference_sort(values, ROWS, &order);

		assert_ok(psort_sort(values, ROWS, &order));
		assert_memory_equal(values, expected, ROWS * width);
		free(expected);
		free(values);
	}
}

static void zeros_infinities_and_nans_have_their_places(void **state)
{
	const double infinity = (double)INFINITY, nan_a = -nan("1"), nan_b = nan("2");
	double values[] = { nan_a, infinity, 0.0, -1, nan_b, -0.0, -infinity };
	const double expected[] = { -infinity, -1, -0.0, 0.0, infinity, nan_a, nan_b };

	(void)state;
	assert_ok(psort_sort_f64(values, COUNT(values)));
	assert_memory_equal(values, expected, sizeof values);
}

static void parts_sort_every_pattern(void **state)
{
	static const size_t bounds[] = { 0, 7, 200, 2000, 5000 };
	enum { PARTS = COUNT(bounds) - 1, ROWS = 5000 };

	(void)state;
	for (size_t i = 0; i < (size_t)2 * PATTERNS; i++) {
		const size_t width = i % 2 ? 8 : 4;
		const struct psort_key key = { PSORT_FLOAT, 0, 0, width };
		const struct psort_order order = { width, &key, 1 };
		unsigned char *const values = allocate(ROWS, width);
		void *expected[PARTS];
		uint64_t seed = i;

		for (size_t row = 0; row < ROWS; row++)
			psi_word_set(values, row, width,
				     bits_of((enum pattern)(i / 2), row, width, &seed));
		for (size_t p = 0; p < PARTS; p++)
			expected[p] = reference_sort(values + bounds[p] * width,
						     bounds[p + 1] - bounds[p], &order);
		assert_ok(psort_sort_parts(values, &order, PARTS, bounds));
		for (size_t p = 0; p < PARTS; p++) {
			assert_memory_equal(values + bounds[p] * width, expected[p],
					    (bounds[p + 1] - bounds[p]) * width);
			free(expected[p]);
		}
		free(values);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(typed_calls_sort_every_pattern),
		cmocka_unit_test(lanes_sort_in_both_directions),
		cmocka_unit_test(few_values_are_sorted_with_or_without_a_stray),
		cmocka_unit_test(zeros_infinities_and_nans_have_their_places),
		cmocka_unit_test(parts_sort_every_pattern),
	};

	return RUN_TESTS(tests);
}
