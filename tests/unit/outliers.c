/* Keys that lack the prefix which the splitter's sample shares, and are too rare to be in it. */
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_with_outliers_are_sorted),
		cmocka_unit_test(bytes_with_outliers_are_sorted),
	};

	return RUN_TESTS(tests);
}
