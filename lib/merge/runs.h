/* Cutting sorted runs by rank, and merging them. Ties go to the earlier run. */
#ifndef PSI_MERGE_RUNS_H
#define PSI_MERGE_RUNS_H

#include "order/order.h"

#include <psort/merge.h>

/*
 * Writes how many rows each run gives to the first rank rows of their merge. Those add up to rank
 * even if the runs are not sorted. heap has room for a word for each run.
 */
void psi_cut_runs(const struct psi_order *order, const struct psort_run *runs, size_t run_count,
		  size_t rank, size_t *taken, size_t *heap);
/* Changes a cut at rank so that it follows an earlier one, which unsorted runs may prevent. */
void psi_mend_cut(const size_t *earlier, size_t *taken, size_t run_count);

/* to overlaps neither run. */
void psi_merge_two(const struct psi_order *order, struct psort_run first, struct psort_run second,
		   unsigned char *to);
/*
 * The same by a comparer alone, which gets only rows of the runs, one of each. If the rows are
 * pointers that it will follow, what they point to is fetched ahead.
 */
void psi_merge_two_by(const struct psi_comparer *comparer, size_t row_size, bool pointers,
		      struct psort_run first, struct psort_run second, unsigned char *to);
/*
 * How many rows of a run go before row in a merge. Those that tie with it do, unless row_first. It
 * is fastest if the answer is near stride, which is not 0.
 */
size_t psi_count_preceding(const struct psi_comparer *comparer, size_t row_size, const void *row,
			   bool row_first, const void *run, size_t run_count, size_t stride);
/* Merges in pairs, and those in pairs. With more than two, spare has room for all the rows. */
void psi_merge_in_pairs(const struct psi_order *order, const struct psort_run *runs,
			size_t run_count, unsigned char *to, unsigned char *spare);

#endif
