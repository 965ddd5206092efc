/* Records to sort, and the reference checks in their terms. */
#ifndef TESTS_RECORDS_H
#define TESTS_RECORDS_H

#include <psort/psort.h>

#include <stdbool.h>

extern const struct psort_order record_order;

/* Short keys with many ties, garbage in the padding, and ids that count up. Free the result. */
struct psort_record *random_records(size_t count, uint64_t seed);
struct psort_record *copy_records(const struct psort_record *records, size_t count);

/* Whether result is, byte for byte, the stable ascending sort of input. */
bool is_sort_of(const struct psort_record *result, const struct psort_record *input, size_t count);
/* Whether the two hold the same rows, in any order. */
bool same_rows(const struct psort_record *a, const struct psort_record *b, size_t count);

#endif
