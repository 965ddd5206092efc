/* The merge of two runs has a copy for each type of number and size of row. This meets them all. */
#include "support/reference.h"
#include "support/test.h"

static void check_merge(const struct psort_order *order, size_t first, size_t second, uint64_t seed)
{
	static const double specials[] = { 0.0, -0.0, 1.5, -1.5 };
	const size_t size = order->row_size, count = first + second;
	const struct psort_key *const key = order->keys;
	unsigned char *const rows = allocate(count, size), *const out = allocate(count, size);

	for (size_t i = 0; i < count * size; i++)
		rows[i] = (unsigned char)next_random(&seed);
	/* Ties, both zeros and NaNs. */
	for (size_t i = 0; i < count; i += 1 + random_below(&seed, 4)) {
		const double wide = specials[random_below(&seed, COUNT(specials))];
		const float narrow = (float)wide;

		memcpy(rows + i * size, key->length == 8 ? (const void *)&wide : &narrow,
		       key->length);
		if (!random_below(&seed, 4))
			memset(rows + i * size, 0xff, key->length);
	}

	void *const a = reference_sort(rows, first, order);
	void *const b = reference_sort(rows + first * size, second, order);
	void *const expected = reference_sort(rows, count, order);

	assert_ok(psort_merge(out, (struct psort_run[]){ { a, first }, { b, second } }, 2, order));
	assert_memory_equal(out, expected, count * size);
	free(expected);
	free(b);
	free(a);
	free(out);
	free(rows);
}

static void every_type_size_and_ratio(void **state)
{
	static const size_t sizes[] = { 4, 8, 12, 24, 300 };
	static const size_t lengths[][2] = { { 90, 110 }, { 9, 400 }, { 400, 9 }, { 1, 1 } };
	static const struct psort_key keys[] = {
		{ PSORT_UINT, 0 },
		{ PSORT_INT, PSORT_DESCENDING },
		{ PSORT_FLOAT, 0 },
		{ PSORT_FLOAT, PSORT_DESCENDING | PSORT_ZEROS_TIE | PSORT_NAN_GREATEST },
		{ PSORT_BYTES, 0 },
	};
	uint64_t seed = 0;

	(void)state;
	for (size_t k = 0; k < 2 * COUNT(keys); k++) {
		struct psort_key key = keys[k / 2];

		key.length = k % 2 ? 8 : 4;
		for (size_t s = k % 2; s < COUNT(sizes); s++)
			for (size_t i = 0; i < 3 * COUNT(lengths); i++)
				check_merge(&(struct psort_order){ sizes[s], &key, 1 },
					    lengths[i / 3][0], lengths[i / 3][1], seed++);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_type_size_and_ratio) };

	return RUN_TESTS(tests);
}
