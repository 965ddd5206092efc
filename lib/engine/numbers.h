/* Sorts bare numbers of 4 or 8 bytes in place. */
#ifndef PSI_ENGINE_NUMBERS_H
#define PSI_ENGINE_NUMBERS_H

#include "engine/range.h"

/* Returns false, having moved nothing, for other rows, with a NaN, or if a split is faster. */
bool psi_sort_bare_numbers(const struct psi_range *range);

#endif
