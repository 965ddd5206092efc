/* Sorts bare numbers that take few values by counting them. */
#ifndef PSI_ENGINE_COUNT_H
#define PSI_ENGINE_COUNT_H

#include "engine/state.h"

/* Returns whether the range is such, is large enough, and so has been dealt with. */
bool psi_sort_by_counting(const struct psi_range *range);

#endif
