/* The general way to sort a range: split it into chunks, as often as that takes. */
#ifndef PSI_ENGINE_SPLIT_H
#define PSI_ENGINE_SPLIT_H

#include "engine/range.h"

/* However it ends, the rows are all in the array. */
void psi_split_and_sort(struct psi_range range);

/* What the splits that led to a range have learnt about its rows. */
struct psi_descent {
	struct psi_place shared; /* the rows' key bytes agree before this place */
	uint64_t seed;		 /* for the positions of the next sample */
	unsigned poor_splits;	 /* how many of those splits were poor */
};

/* A split is poor if it leaves at least three quarters of its rows in one part. */
static inline bool psi_is_poor_split(size_t part_rows, size_t rows)
{
	return part_rows >= rows - rows / 4;
}

/*
 * Poor splits come from keys whose windows tell few rows apart at a time, such as a, aa, aaa. After
 * three, rows are split by comparing them with pivots, which no keys can defeat. If splits are
 * still poor after eight, the comparator contradicts itself, and only a merge sort is sure to end.
 */
enum { PSI_POOR_SPLITS_BY_WINDOWS = 3, PSI_POOR_SPLITS_MAX = 8 };

/* How many buckets suit a range: at least pieces, if it has so many rows. */
size_t psi_split_buckets(const struct psi_range *range, size_t pieces);

#endif
