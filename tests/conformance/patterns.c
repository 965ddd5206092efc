/* Each pattern rewrites the keys of random records. */
#include "conformance/patterns.h"

#include "support/records.h"
#include "support/test.h"

#include <stdio.h>

static size_t write_number(char *key, const char *prefix, size_t number)
{
	return (size_t)snprintf(key, 32, "%s%07u", prefix, (unsigned)number);
}

/* Returns the key's length. Sorted and reversed keys come in threes, to show stability. */
static size_t write_key(enum pattern pattern, size_t i, size_t count, uint64_t *seed, char *key)
{
	static const char special[] = "\0|\n\r\4\20\377a";
	const size_t length =
		random_below(seed, pattern == EMPTY_KEYS ? 3 : PSORT_RECORD_KEY_MAX + 1);

	switch (pattern) {
	case SORTED:
		return write_number(key, "", i / 3);
	case NEARLY_SORTED:
		return write_number(key, "", (length ? i : random_below(seed, count)) / 3);
	case REVERSED:
		return write_number(key, "", (count - i) / 3);
	case ALL_EQUAL:
	case TWO_VALUES:
		return write_number(key, "same", pattern == TWO_VALUES && length % 2);
	case ZIPF:
		return write_number(key, "", count / (1 + random_below(seed, count)));
	case SHARED_PREFIX:
		return write_number(key, "twenty bytes shared/", random_below(seed, count));
	default:
		for (size_t at = 0; at < length; at++)
			key[at] = special[random_below(
				seed, pattern == EMPTY_KEYS ? 1 : sizeof special - 1)];
		return length;
	}
}

struct psort_record *pattern_records(enum pattern pattern, size_t count)
{
	struct psort_record *const records = random_records(count, count);
	uint64_t seed = count;

	for (size_t i = 0; i < count && pattern != RANDOM; i++) {
		char key[32];

		records[i].length = (uint8_t)write_key(pattern, i, count, &seed, key);
		memcpy(records[i].key, key, records[i].length);
	}
	return records;
}
