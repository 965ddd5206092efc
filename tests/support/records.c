/* Records for the tests that care about something other than keys. */
#include "support/records.h"

#include "support/reference.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static const struct psort_key record_key = { PSORT_RECORD, 0, 0, sizeof(struct psort_record) };
const struct psort_order record_order = { .row_size = sizeof(struct psort_record),
					  .keys = &record_key,
					  .key_count = 1 };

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
	return copy_rows(records, count, sizeof *records);
}

bool is_sort_of(const struct psort_record *result, const struct psort_record *input, size_t count)
{
	void *const expected = reference_sort(input, count, &record_order);
	const bool same = memcmp(result, expected, count * sizeof *result) == 0;

	free(expected);
	return same;
}

bool same_rows(const struct psort_record *a, const struct psort_record *b, size_t count)
{
	return is_permutation(a, b, count, sizeof *a);
}
