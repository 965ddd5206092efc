/* Cutting an array into ranges of keys that can be sorted apart. */
#ifndef PSORT_SPLIT_H
#define PSORT_SPLIT_H

#include <psort/linkage.h>
#include <psort/order.h>
#include <psort/row_type.h>

#include <stddef.h>

PSORT_BEGIN_DECLS

/*
 * Rearranges rows into parts ranges, part i being [bounds[i], bounds[i + 1]), such that a stable
 * sort of each part alone gives what psort_sort gives. bounds has parts + 1 entries. Whatever the
 * keys, no part has more than 1.25 * count / parts + 1 rows.
 */
PSORT_API int psort_split(void *rows, size_t count, const struct psort_order *order, size_t parts,
			  size_t *bounds);

PSORT_END_DECLS

#ifdef __cplusplus
#define psort_split(...) psort_split(PSORT_ROWS_ __VA_ARGS__)
#endif

#endif
