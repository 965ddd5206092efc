/* What the files behind psi_merge_in_place share. adaptive.c tells how they fit together. */
#ifndef PSI_MERGE_ARRAY_H
#define PSI_MERGE_ARRAY_H

#include "order/order.h"

/* What stays the same while one array is sorted. */
struct psi_array_sort {
	struct psi_comparer comparer;
	size_t size;
	unsigned char *spare; /* aligned to 8 bytes */
	size_t spare_bytes;
	const atomic_bool *stop;
	/*
	 * If set, the array holds the addresses of the caller's rows, and this compares those rows.
	 * The comparer above gives the same answers, at the cost of one more call.
	 */
	const struct psi_comparer *pointee_comparer;
};

static inline bool psi_fits_spare(const struct psi_array_sort *sort, size_t count)
{
	return count * sort->size <= sort->spare_bytes;
}

/* Merges two sorted runs that are neighbours. They need not fit the spare memory. */
void psi_merge_neighbours(const struct psi_array_sort *sort, unsigned char *rows, size_t left_count,
			  size_t right_count);

/*
 * Sorts rows of up to PSI_WITHIN_MAX_BYTES, and gains from repeats among them. It needs all the
 * spare memory that psi_merge_spare_bytes names.
 */
void psi_sort_by_buckets(const struct psi_array_sort *sort, unsigned char *rows, size_t count);

/* Whether no row sorts after the next one. */
bool psi_rows_rise(const struct psi_array_sort *sort, const unsigned char *rows, size_t count);

#endif
