/* The reference uses only libc's qsort, with the position as the last key. */
#include "support/records.h"

#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static const struct psort_key record_key = { PSORT_RECORD, 0, 0, sizeof(struct psort_record) };
const struct psort_order record_order = { .row_size = sizeof(struct psort_record),
					  .keys = &record_key,
					  .key_count = 1 };

static void *allocate(size_t count, size_t size)
{
	void *const memory = calloc(count + 1, size);

	if (!memory)
		abort();
	return memory;
}

struct psort_record *random_records(size_t count, uint64_t seed)
{
	struct psort_record *const records = allocate(count, sizeof *records);

	for (size_t i = 0; i < count; i++) {
		const uint64_t letters = next_random(&seed);

		memset(&records[i], (int)(letters >> 56), sizeof *records);
		records[i].length = (uint8_t)(3 + random_below(&seed, 12));
		for (size_t at = 0; at < records[i].length; at++)
			records[i].key[at] = (uint8_t)('a' + (letters >> 2 * at & 3));
		for (size_t at = 0; at < sizeof records->id; at++)
			records[i].id[at] = (uint8_t)(i >> 8 * at);
	}
	return records;
}

struct psort_record *copy_records(const struct psort_record *records, size_t count)
{
	return memcpy(allocate(count, sizeof *records), records, count * sizeof *records);
}

static int by_key_then_address(const void *a, const void *b)
{
	const struct psort_record *const x = *(const void *const *)a;
	const struct psort_record *const y = *(const void *const *)b;
	const int sign = memcmp(x->key, y->key, x->length < y->length ? x->length : y->length);

	if (sign)
		return sign;
	return x->length != y->length ? x->length - y->length : (x > y) - (x < y);
}

bool is_sort_of(const struct psort_record *result, const struct psort_record *input, size_t count)
{
	const void **const expected = allocate(count, sizeof *expected);
	bool same = true;

	for (size_t i = 0; i < count; i++)
		expected[i] = &input[i];
	qsort(expected, count, sizeof *expected, by_key_then_address);
	for (size_t i = 0; i < count && same; i++)
		same = memcmp(&result[i], expected[i], sizeof *result) == 0;
	free(expected);
	return same;
}

static int by_bytes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct psort_record));
}

bool same_rows(const struct psort_record *a, const struct psort_record *b, size_t count)
{
	struct psort_record *const x = copy_records(a, count), *const y = copy_records(b, count);

	qsort(x, count, sizeof *x, by_bytes);
	qsort(y, count, sizeof *y, by_bytes);

	const bool same = memcmp(x, y, count * sizeof *x) == 0;

	free(x);
	free(y);
	return same;
}
