/* The general way to sort a range: split it into chunks, as often as that takes. */
#ifndef PSI_ENGINE_SPLIT_H
#define PSI_ENGINE_SPLIT_H

#include "engine/state.h"

/* However it ends, the rows are all in the array. */
void psi_split_and_sort(struct psi_range range);

/* After so many splits that hardly shrank a range, the next compares rows, or none is tried. */
enum { PSI_POOR_SPLITS_BY_WINDOWS = 3, PSI_POOR_SPLITS_MAX = 8 };

/* How many buckets suit a range. Those are at least so many pieces, if it has the rows. */
size_t psi_split_buckets(const struct psi_range *range, size_t pieces);

#endif
