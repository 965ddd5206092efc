/*
 * Arrays too large for the reference: their keys are few enough to count instead. With an argument
 * they have more than 2^31 rows, and take 16 GiB.
 */
#include "support/reference.h"
#include "support/test.h"

#include <stdlib.h>

enum { KEYS = 1 << 16 };

/* Scratch of 16 MiB or more is written past the cache. */
enum { ARRAY_BYTES = 17 << 20 };

static bool huge;

/* The key is the first two bytes. Half the rows have one of four keys. */
static size_t draw_row(uint64_t *seed, unsigned char *row, size_t size)
{
	uint64_t bits = next_random(seed);

	if (bits >> 63)
		bits &= ~UINT64_C(0xfcff);
	for (size_t i = 0; i < size; i++)
		row[i] = (unsigned char)(bits >> 8 * (i % 8));
	return (size_t)row[0] << 8 | row[1];
}

static void check_rows(size_t count, size_t size)
{
	const struct psort_key key = { .type = PSORT_BYTES, .length = 2 };
	unsigned char *const rows = allocate(count, size), row[64];
	size_t *const next = allocate(KEYS + 1, sizeof *next);
	uint64_t seed = 1;

	for (size_t i = 0; i < count; i++)
		next[1 + draw_row(&seed, rows + i * size, size)]++;
	for (size_t k = 1; k < KEYS; k++)
		next[k] += next[k - 1];
	assert_ok(psort_sort(rows, count, &(struct psort_order){ size, &key, 1 }));
	seed = 1;
	for (size_t i = 0; i < count; i++) {
		const size_t place = next[draw_row(&seed, row, size)]++;

		if (memcmp(rows + place * size, row, size) != 0)
			fail_msg("row %zu of %zu is not at %zu", i, count, place);
	}
	free(next);
	free(rows);
}

static void rows_are_sorted_stably(void **state)
{
	(void)state;
	if (huge && sizeof(size_t) > 4) {
		check_rows(((size_t)1 << 31) + 12345, 3);
	} else {
		check_rows(ARRAY_BYTES / 32, 32);
		check_rows(ARRAY_BYTES / 52, 52);
	}
}

/* Multiplying by an odd number permutes the numbers under a power of two. */
static void numbers_are_sorted(void **state)
{
	const size_t count = (size_t)1 << (huge && sizeof(size_t) > 4 ? 32 : 19);
	uint32_t *const values = allocate(count, sizeof *values);

	(void)state;
	for (size_t i = 0; i < count; i++)
		values[i] = (uint32_t)(i * 2654435761U % count);
	assert_ok(psort_sort_u32(values, count));
	for (size_t i = 0; i < count; i++)
		if (values[i] != i)
			fail_msg("value %zu of %zu is %u", i, count, values[i]);
	free(values);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_are_sorted_stably),
		cmocka_unit_test(numbers_are_sorted),
	};

	(void)argv;
	huge = argc > 1;
	return RUN_TESTS(tests);
}
