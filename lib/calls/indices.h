/* Sorts the indices of rows, and leaves the rows alone. */
#ifndef PSI_CALLS_INDICES_H
#define PSI_CALLS_INDICES_H

#include "engine/range.h"

/* Writes the positions of the first wanted rows of a whole range, as far as its ranks matter. */
void psi_sort_indices(struct psi_range *table, size_t *indices, size_t wanted);

#endif
