/* Sorts bare numbers of 4 or 8 bytes in place. */
#ifndef PSI_ENGINE_NUMBERS_H
#define PSI_ENGINE_NUMBERS_H

#include "engine/state.h"

/*
 * Returns whether the range is such, has no NaN, is best sorted this way, and so has been dealt
 * with.
 */
bool psi_sort_bare_numbers(const struct psi_range *range);

#endif
