/* The general way to sort a range: split it into chunks, as often as that takes. */
#ifndef PSI_ENGINE_SPLIT_H
#define PSI_ENGINE_SPLIT_H

#include "engine/state.h"

/* However it ends, the rows are all in the array. */
void psi_split_and_sort(struct psi_range range);

#endif
