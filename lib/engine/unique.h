/* Dropping the ties from sorted rows. */
#ifndef PSI_ENGINE_UNIQUE_H
#define PSI_ENGINE_UNIQUE_H

#include "engine/range.h"

/* Moves the first of each run of ties to the front, and returns their number. */
size_t psi_keep_unique(const struct psi_range *range);

#endif
