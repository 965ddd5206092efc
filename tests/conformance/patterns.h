/* Records in the patterns that trouble sorters and codecs. All have garbage in their padding. */
#ifndef TESTS_PATTERNS_H
#define TESTS_PATTERNS_H

#include <psort/record.h>

enum pattern {
	RANDOM,
	SORTED,
	NEARLY_SORTED,
	REVERSED,
	ALL_EQUAL,
	TWO_VALUES,
	ZIPF,
	SHARED_PREFIX,
	EMPTY_KEYS,
	SPECIAL_BYTES,
	PATTERNS
};

/* Free the result. */
struct psort_record *pattern_records(enum pattern pattern, size_t count);

#endif
