/* Sorts bare numbers that take few values by counting them. */
#ifndef PSI_ENGINE_COUNT_H
#define PSI_ENGINE_COUNT_H

#include "engine/range.h"

/* Returns false, having changed nothing, for other rows or too few of them. */
bool psi_sort_by_counting(const struct psi_range *range);

#endif
