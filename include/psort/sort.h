/*
 * Sorting in one call, on threads that end before it returns, or on those of psort_driver_use.
 * Every sort is stable.
 */
#ifndef PSORT_SORT_H
#define PSORT_SORT_H

#include <psort/linkage.h>
#include <psort/order.h>
#include <psort/record.h>
#include <psort/row_type.h>

#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

PSORT_API int psort_sort(void *rows, size_t count, const struct psort_order *order);
/*
 * The first min(limit, count) rows become psort_sort's; the others follow in any order.
 * So a limit of 0 means no rows, unlike a request's.
 */
PSORT_API int psort_partial_sort(void *rows, size_t count, const struct psort_order *order,
				 size_t limit);
/*
 * rows[rank] becomes psort_sort's. The rows that it puts earlier come before, and the others after,
 * each in any order. rank must be under count.
 */
PSORT_API int psort_select(void *rows, size_t count, const struct psort_order *order, size_t rank);
/*
 * Sorts keys, which are the order's rows, and moves values[i] wherever keys[i] goes. The two must
 * not overlap. After an error each value is still at its key's position.
 */
PSORT_API int psort_sort_pairs(void *keys, void *values, size_t count,
			       const struct psort_order *order, size_t value_size);
/*
 * Sorts each part of the rows by itself. Part i is [bounds[i], bounds[i + 1]), so bounds has
 * parts + 1 entries, none of which is less than the one before.
 */
PSORT_API int psort_sort_parts(void *rows, const struct psort_order *order, size_t parts,
			       const size_t *bounds);
/* indices[i] becomes the position of the row that sorts i-th. The two must not overlap. */
PSORT_API int psort_argsort(const void *rows, size_t count, const struct psort_order *order,
			    size_t *indices);
/* The first min(limit, count) of psort_argsort's indices. No more are written. */
PSORT_API int psort_partial_argsort(const void *rows, size_t count, const struct psort_order *order,
				    size_t limit, size_t *indices);
/*
 * out[i] becomes rows[indices[i]]. Each index must be under count, and out overlap neither input.
 */
PSORT_API int psort_gather(void *out, const void *rows, size_t count, size_t row_size,
			   const size_t *indices, size_t index_count);
/*
 * Of each run of neighbours that tie, moves the first to the front, and lowers *count to the number
 * of those. The other rows follow them in any order.
 */
PSORT_API int psort_unique(void *rows, size_t *count, const struct psort_order *order);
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

/*
 * Shaped like qsort and POSIX qsort_r. None can fail, even without memory or threads.
 *
 * The serial two take any comparator that qsort takes. It runs on the calling thread alone, and
 * gets two different rows of the array itself. The array holds all its rows whenever it runs, so a
 * longjmp loses none, though it may leak scratch. They make no system call but malloc's.
 */
PSORT_API void psort_qsort_serial(void *rows, size_t count, size_t row_size,
				  int (*compare)(const void *, const void *));
PSORT_API void psort_qsort_serial_r(void *rows, size_t count, size_t row_size,
				    int (*compare)(const void *, const void *, void *),
				    void *context);
/* These are faster on large arrays, where they call compare as struct psort_order says. */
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

#ifdef __cplusplus
#define psort_sort(...) psort_sort(PSORT_ROWS_ __VA_ARGS__)
#define psort_partial_sort(...) psort_partial_sort(PSORT_ROWS_ __VA_ARGS__)
#define psort_sort_pairs(keys, ...) psort_sort_pairs(PSORT_ROWS_ keys, PSORT_ROWS_ __VA_ARGS__)
#define psort_sort_parts(...) psort_sort_parts(PSORT_ROWS_ __VA_ARGS__)
#define psort_select(...) psort_select(PSORT_ROWS_ __VA_ARGS__)
#define psort_unique(...) psort_unique(PSORT_ROWS_ __VA_ARGS__)
#define psort_permute(...) psort_permute(PSORT_ROWS_ __VA_ARGS__)
#define psort_qsort_serial(...) psort_qsort_serial(PSORT_ROWS_ __VA_ARGS__)
#define psort_qsort_serial_r(...) psort_qsort_serial_r(PSORT_ROWS_ __VA_ARGS__)
#define psort_qsort(...) psort_qsort(PSORT_ROWS_ __VA_ARGS__)
#define psort_qsort_r(...) psort_qsort_r(PSORT_ROWS_ __VA_ARGS__)
#define psort_gather(out, ...) psort_gather(PSORT_ROWS_ out, PSORT_CONST_ROWS_ __VA_ARGS__)
#endif

#endif
