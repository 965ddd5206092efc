/* The calls of sort.h and split.h that sort: each checks its arguments and makes one request. */
#include "engine/engine.h"
#include "sort/merge.h"

#include <psort/sort.h>
#include <psort/split.h>

#include <errno.h>

#undef psort_sort_strings

static int check_and_sort(const struct psi_request *request)
{
	const int err = psi_order_check(request->order, request->rows, request->count);

	return err ? err : psi_sort(request);
}

int psort_sort(void *rows, size_t count, const struct psort_order *order)
{
	return check_and_sort(
		&(struct psi_request){ .rows = rows, .count = count, .order = order });
}

int psort_partial_sort(void *rows, size_t count, const struct psort_order *order, size_t limit)
{
	if (!limit)
		return psi_order_check(order, rows, count);
	return check_and_sort(&(struct psi_request){
		.rows = rows, .count = count, .order = order, .limit = limit });
}

int psort_argsort(const void *rows, size_t count, const struct psort_order *order, size_t *indices)
{
	if (count && !indices)
		return psi_fail(-EINVAL, "indices is NULL, but count is %zu", count);
	/* With indices, the engine only reads the rows. */
	return check_and_sort(&(struct psi_request){ .rows = (void *)(uintptr_t)rows,
						     .count = count,
						     .order = order,
						     .indices = indices });
}

int psort_split(void *rows, size_t count, const struct psort_order *order, size_t parts,
		size_t *bounds)
{
	if (!parts || parts >= PTRDIFF_MAX / sizeof *bounds || !bounds)
		return psi_fail(-EINVAL, "a split needs at least 1 part, and parts + 1 bounds");

	const int err =
		parts == 1 ?
			psi_order_check(order, rows, count) :
			check_and_sort(&(struct psi_request){
				.rows = rows, .count = count, .order = order, .parts = parts });

	for (size_t i = 0; i <= parts && !err; i++)
		bounds[i] = psi_share(count, parts, i);
	return err;
}

/* Sorts rows that are nothing but their key. */
static int sort_whole(void *rows, size_t count, enum psort_type type, size_t size)
{
	const struct psort_key key = { .type = type, .length = size };

	return psort_sort(rows, count,
			  &(struct psort_order){ .row_size = size, .keys = &key, .key_count = 1 });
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
	return sort_whole(values, count, PSORT_UINT, sizeof *values);
}

int psort_sort_i32(int32_t *values, size_t count)
{
	return sort_whole(values, count, PSORT_INT, sizeof *values);
}

int psort_sort_u64(uint64_t *values, size_t count)
{
	return sort_whole(values, count, PSORT_UINT, sizeof *values);
}

int psort_sort_i64(int64_t *values, size_t count)
{
	return sort_whole(values, count, PSORT_INT, sizeof *values);
}

int psort_sort_f32(float *values, size_t count)
{
	return sort_whole(values, count, PSORT_FLOAT, sizeof *values);
}

int psort_sort_f64(double *values, size_t count)
{
	return sort_whole(values, count, PSORT_FLOAT, sizeof *values);
}

/* A sort that fails has kept ties in their order, so merging what it left is still stable. */
static void sort_without_fail(void *rows, size_t count, size_t row_size,
			      struct psi_comparer comparer)
{
	const struct psort_order order = { .row_size = row_size,
					   .compare = comparer.with_context,
					   .context = comparer.context };

	if (!psi_comparer_is_set(&comparer) || psi_array_check(rows, count, row_size))
		return;
	if (psi_sort(&(struct psi_request){ .rows = rows,
					    .count = count,
					    .order = &order,
					    .plain_compare = comparer.plain }))
		psi_merge_rows(&comparer, rows, count, row_size, NULL);
}

void psort_qsort(void *rows, size_t count, size_t row_size,
		 int (*compare)(const void *, const void *))
{
	sort_without_fail(rows, count, row_size, (struct psi_comparer){ .plain = compare });
}

void psort_qsort_r(void *rows, size_t count, size_t row_size,
		   int (*compare)(const void *, const void *, void *), void *context)
{
	sort_without_fail(rows, count, row_size, (struct psi_comparer){ NULL, compare, context });
}
