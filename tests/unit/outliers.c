/* Keys that are unlike those of a sample, and too rare to be in it. */
#include "support/reference.h"
#include "support/test.h"

#include <stdlib.h>

enum { ROWS = 50000, KEY_BYTES = 24, FILL = 0x40 };

struct row {
	unsigned char key[KEY_BYTES];
	uint32_t id;
};

/* All key bytes are FILL but the one at varying, and in a few rows one more, above or below. */
static void check_outliers(const struct psort_key *keys, size_t key_count, size_t varying)
{
	const struct psort_order order = { .row_size = sizeof(struct row),
					   .keys = keys,
					   .key_count = key_count };
	struct row *const rows = allocate(ROWS, sizeof *rows);
	uint64_t seed = varying;

	for (size_t odd = 0; odd < varying; odd += is_brief() ? 9 : 3) {
		for (uint32_t i = 0; i < ROWS; i++) {
			memset(rows[i].key, FILL, KEY_BYTES);
			rows[i].key[varying] = (unsigned char)next_random(&seed);
			rows[i].id = i;
		}
		rows[random_below(&seed, ROWS)].key[odd] = FILL - 1;
		rows[random_below(&seed, ROWS)].key[odd] = FILL + 1;

		void *const expected = reference_sort(rows, ROWS, &order);

		assert_ok(psort_sort(rows, ROWS, &order));
		assert_memory_equal(rows, expected, ROWS * sizeof *rows);
		free(expected);
	}
	free(rows);
}

static void numbers_with_outliers_are_sorted(void **state)
{
	const struct psort_key keys[] = { { PSORT_INT, 0, 0, 4 },
					  { PSORT_FLOAT, PSORT_DESCENDING, 4, 8 },
					  { PSORT_UINT, 0, 12, 8 } };

	(void)state;
	check_outliers(keys, COUNT(keys), 5);
	check_outliers(keys, COUNT(keys), 13);
	check_outliers(keys, COUNT(keys), 19);
}

static void bytes_with_outliers_are_sorted(void **state)
{
	const struct psort_key rising = { PSORT_BYTES, 0, 0, KEY_BYTES };
	const struct psort_key falling = { PSORT_BYTES, PSORT_DESCENDING, 0, KEY_BYTES };

	(void)state;
	check_outliers(&rising, 1, 20);
	check_outliers(&falling, 1, 10);
}

/*
 * The keys are spread, but for stretches of nearly equal ones that fall, between the sampled rows.
 * Short proxies cannot tell those apart. Insertion mends one such stretch, and gives up on many.
 */
static void bunches_between_the_samples(void **state)
{
	enum { PAIRS = 4000, GAP = PAIRS / 32 };
	const struct psort_key key = { PSORT_UINT, 0, 0, sizeof(uint32_t) };

	(void)state;
	for (uint64_t seed = 0; seed < 6; seed++) {
		const size_t words = 2 + (size_t)seed % 3, bunches = seed < 3 ? 1 : 8;
		const struct psort_order order = { words * sizeof(uint32_t), &key, 1 };
		uint32_t *const rows = allocate(PAIRS, order.row_size);
		uint64_t random = seed;

		for (uint32_t i = 0; i < PAIRS; i++) {
			const bool is_bunched = i % GAP && i / GAP < bunches;

			rows[i * words] = is_bunched ? (i / GAP << 28) + (GAP - i % GAP) / 2 :
						       (uint32_t)next_random(&random);
			rows[i * words + 1] = i;
		}

		void *const expected = reference_sort(rows, PAIRS, &order);

		assert_ok(psort_sort(rows, PAIRS, &order));
		assert_memory_equal(rows, expected, PAIRS * order.row_size);
		free(expected);
		free(rows);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bunches_between_the_samples),
		cmocka_unit_test(numbers_with_outliers_are_sorted),
		cmocka_unit_test(bytes_with_outliers_are_sorted),
	};

	return RUN_TESTS(tests);
}
