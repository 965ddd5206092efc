/* Sorting in one call, on threads that end before it returns. Every sort is stable. */
#ifndef PSORT_SORT_H
#define PSORT_SORT_H

#include <psort/linkage.h>
#include <psort/order.h>
#include <psort/record.h>

#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

PSORT_API int psort_sort(void *rows, size_t count, const struct psort_order *order);
/* The first min(limit, count) rows become psort_sort's; the others follow in any order. */
PSORT_API int psort_partial_sort(void *rows, size_t count, const struct psort_order *order,
				 size_t limit);
/*
 * rows[rank] becomes psort_sort's. The rows that it puts earlier come before, and the others after,
 * each in any order. rank must be under count.
 */
PSORT_API int psort_select(void *rows, size_t count, const struct psort_order *order, size_t rank);
/* indices[i] becomes the position of the row that sorts i-th. */
PSORT_API int psort_argsort(const void *rows, size_t count, const struct psort_order *order,
			    size_t *indices);
/* Afterwards rows[i] is what rows[indices[i]] was. indices must be a permutation. */
PSORT_API int psort_permute(void *rows, size_t count, size_t row_size, const size_t *indices);

PSORT_API int psort_sort_records(struct psort_record *records, size_t count);
PSORT_API int psort_sort_strings(char **strings, size_t count); /* const char ** compiles too */
PSORT_API int psort_sort_u32(uint32_t *values, size_t count);
PSORT_API int psort_sort_i32(int32_t *values, size_t count);
PSORT_API int psort_sort_u64(uint64_t *values, size_t count);
PSORT_API int psort_sort_i64(int64_t *values, size_t count);
PSORT_API int psort_sort_f32(float *values, size_t count);
PSORT_API int psort_sort_f64(double *values, size_t count);

/* Shaped like qsort and POSIX qsort_r. They cannot fail, even without memory or threads. */
PSORT_API void psort_qsort(void *rows, size_t count, size_t row_size,
			   int (*compare)(const void *, const void *));
PSORT_API void psort_qsort_r(void *rows, size_t count, size_t row_size,
			     int (*compare)(const void *, const void *, void *), void *context);

/* clang-format off */
#ifdef __cplusplus
/* A template, so that nullptr and &psort_sort_strings still mean the function above. */
extern "C++" template <class Char>
typename std::enable_if<std::is_same<Char, char>::value, int>::type
psort_sort_strings(const Char **strings, size_t count)
{
	return psort_sort_strings(const_cast<char **>(strings), count);
}
#else
#define psort_sort_strings(strings, count) psort_sort_strings( \
	_Generic((strings), const char **: (void *)(strings), default: (strings)), count)
#endif
/* clang-format on */

PSORT_END_DECLS

#endif
