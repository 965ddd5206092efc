/* Input that repeats itself: long shared text, few values, and numbers that are bunched. */
#include "support/reference.h"
#include "support/test.h"

static void check_sort(const void *rows, size_t count, const struct psort_order *order)
{
	void *const expected = reference_sort(rows, count, order);
	void *const sorted = copy_rows(rows, count, order->row_size);

	assert_ok(psort_sort(sorted, count, order));
	assert_true(!memcmp(sorted, expected, count * order->row_size));
	free(sorted);
	free(expected);
}

struct suffix {
	const char *string;
	struct psort_slice slice;
	uint8_t kind;
};

/* The text copies stretches of itself, so many suffixes part from each other far from their start.
 */
static void suffixes(void **state)
{
	enum { BYTES = 3000 };
	static const unsigned flags[] = { 0, PSORT_DESCENDING, PSORT_FOLD_CASE };
	static char text[BYTES + 1];
	static struct suffix rows[BYTES];

	(void)state;
	for (uint64_t round = 0, seed = 1; round < 2 * COUNT(flags); round++) {
		const struct psort_key keys[] = { PSORT_KEY(struct suffix, string,
							    flags[round / 2]),
						  PSORT_KEY(struct suffix, slice, flags[round / 2]),
						  PSORT_KEY(struct suffix, kind, 0) };

		for (size_t at = 0; at < BYTES;) {
			text[at++] = "abAB"[random_below(&seed, 4)];
			for (size_t from = random_below(&seed, at), left = random_below(&seed, 400);
			     at > 50 && left && at < BYTES; left--)
				text[at++] = text[from++];
		}
		for (size_t i = 0; i < BYTES; i++)
			rows[i] = (struct suffix){ i % 97 ? text + i : NULL,
						   { text + i, (BYTES - i) % 300 },
						   (uint8_t)random_below(&seed, 3) };
		check_sort(rows, BYTES,
			   &(struct psort_order){ sizeof *rows, keys + round % 2, 1 + round % 2 });
	}
}

/* A sample misses the rare values, which lie below, between and above the common ones. */
static void few_values_among_rare_ones(void **state)
{
	enum { ROWS = 70000 };
	static const size_t limits[] = { ROWS, 3, ROWS / 3 };
	static int32_t rows[ROWS][2];
	static size_t indices[ROWS + 1];
	const struct psort_key keys[] = { { PSORT_INT, 0, 0, 4 },
					  { PSORT_INT, PSORT_DESCENDING, 4, 4 } };
	uint64_t seed = 1;

	(void)state;
	for (size_t round = 0; round < 4; round++) {
		const struct psort_order order = { sizeof *rows, keys, 1 + round % 2 };

		for (size_t i = 0; i < (size_t)2 * ROWS; i++)
			rows[i / 2][i % 2] = round > 1 && !random_below(&seed, 300) ?
						     (int32_t)random_below(&seed, 20000) - 5000 :
						     (int32_t)random_below(&seed, 9) * 1000;

		size_t *const expected = reference_argsort(rows, ROWS, &order);

		for (size_t i = 0; i < COUNT(limits); i++) {
			memset(indices, 0, sizeof indices);
			assert_ok(psort_partial_argsort(rows, ROWS, &order, limits[i], indices));
			assert_true(!memcmp(indices, expected, limits[i] * sizeof *indices));
			assert_int_equal(indices[limits[i]], 0);
		}
		free(expected);
	}
}

/* Ever more of the keys differ only in bits that a proxy has no room for. */
static void bunched_numbers(void **state)
{
	enum { ROWS = 3000 };
	static uint64_t rows[ROWS][2];
	const struct psort_key key = { PSORT_UINT, 0, 0, 8 };
	uint64_t seed = 1;

	(void)state;
	for (size_t bunched = 1; bunched < ROWS; bunched *= 2) {
		for (size_t i = 0; i < ROWS; i++) {
			rows[i][0] = next_random(&seed) >>
				     (random_below(&seed, ROWS) < bunched ? 55 : 0);
			rows[i][1] = i;
		}
		check_sort(rows, ROWS, &(struct psort_order){ sizeof *rows, &key, 1 });
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(suffixes),
					    cmocka_unit_test(few_values_among_rare_ones),
					    cmocka_unit_test(bunched_numbers) };

	return RUN_TESTS(tests);
}
