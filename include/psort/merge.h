/* Merging arrays that are already sorted. */
#ifndef PSORT_MERGE_H
#define PSORT_MERGE_H

#include <psort/linkage.h>
#include <psort/order.h>
#include <psort/row_type.h>

#include <stddef.h>

PSORT_BEGIN_DECLS

struct psort_run {
	const void *rows; /* may be NULL if count is 0 */
	size_t count;
};

/*
 * Writes the rows of all the runs to out, in order. out overlaps no run. Of rows that tie, those of
 * the earlier run come first. A run that is not sorted spoils only the order.
 */
PSORT_API int psort_merge(void *out, const struct psort_run *runs, size_t run_count,
			  const struct psort_order *order);

PSORT_END_DECLS

#ifdef __cplusplus
#define psort_merge(...) psort_merge(PSORT_ROWS_ __VA_ARGS__)
#endif

#endif
