/* The calls for arrays whose rows are nothing but their key. */
#include "sort/numbers.h"

#include <psort/sort.h>

#undef psort_sort_strings

/* Up to here, a look for runs would cost more than it could save. */
enum { DIRECT_MAX_ROWS = 2048 };

/* The same without vectors, where a radix sort soon wins. */
enum { SCALAR_MAX_ROWS = 512 };

static int sort_whole(void *rows, size_t count, enum psort_type type, size_t size)
{
	const struct psort_key key = { .type = type, .length = size };

	return psort_sort(rows, count,
			  &(struct psort_order){ .row_size = size, .keys = &key, .key_count = 1 });
}

PSI_INLINE int sort_numbers(void *values, size_t count, enum psort_type type, size_t size)
{
	const struct psort_key key = { .type = type, .length = size };

	/* Small arrays often lie one after another, so this fetches the next caller's rows. */
	for (size_t at = 0; count <= DIRECT_MAX_ROWS && at < psi_min(count * size, 2048); at += 64)
		psi_prefetch_beyond(values, 2048 + at);
	if ((count <= SCALAR_MAX_ROWS ||
	     (count <= DIRECT_MAX_ROWS && psi_numbers_of(&key).kernel->beats_radix)) &&
	    values && (uintptr_t)values % size == 0 && psi_try_numbers(&key, values, count, NULL))
		return 0;
	return sort_whole(values, count, type, size);
}

int psort_sort_records(struct psort_record *records, size_t count)
{
	return sort_whole(records, count, PSORT_RECORD, sizeof *records);
}

int psort_sort_strings(char **strings, size_t count)
{
	return sort_whole(strings, count, PSORT_CHAR_POINTER, sizeof *strings);
}

int psort_sort_u32(uint32_t *values, size_t count)
{
	return sort_numbers(values, count, PSORT_UINT, sizeof *values);
}

int psort_sort_i32(int32_t *values, size_t count)
{
	return sort_numbers(values, count, PSORT_INT, sizeof *values);
}

int psort_sort_u64(uint64_t *values, size_t count)
{
	return sort_numbers(values, count, PSORT_UINT, sizeof *values);
}

int psort_sort_i64(int64_t *values, size_t count)
{
	return sort_numbers(values, count, PSORT_INT, sizeof *values);
}

int psort_sort_f32(float *values, size_t count)
{
	return sort_numbers(values, count, PSORT_FLOAT, sizeof *values);
}

int psort_sort_f64(double *values, size_t count)
{
	return sort_numbers(values, count, PSORT_FLOAT, sizeof *values);
}
