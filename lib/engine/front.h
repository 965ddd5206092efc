/* Finds the first few rows of a large range in one scan. */
#ifndef PSI_ENGINE_FRONT_H
#define PSI_ENGINE_FRONT_H

#include "engine/range.h"

/* Whether only so few of the first ranks matter that the next call is worth trying. */
bool psi_front_is_small(const struct psi_range *range);
/*
 * Swaps the least rows to the front, keeping their input order: all that are wanted, and some more.
 * Returns their number, or 0 if it has moved none or the sort has stopped. The rows have been
 * vetted.
 */
size_t psi_select_front(const struct psi_range *range);
/*
 * Writes the indices of the rows that matter, if one scan is the way to find so few. Returns
 * whether it has. The rows have been vetted, and are only read.
 */
bool psi_index_front(const struct psi_range *range, size_t *indices);

#endif
