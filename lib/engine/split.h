/* The general way to sort a range: split it into chunks, as often as that takes. */
#ifndef PSI_ENGINE_SPLIT_H
#define PSI_ENGINE_SPLIT_H

#include "engine/state.h"

/* The rows have been vetted. However it ends, they are all in the array. */
void psi_split_and_sort(const struct psi_range *range);

#endif
