/* The engine. It is told which ranks matter, and picks the way that does least for them. */
#ifndef PSI_ENGINE_ENGINE_H
#define PSI_ENGINE_ENGINE_H

#include "engine/vet.h"

/* A split moves each row several times. Larger rows are sorted by index, and move once. */
enum { PSI_ENGINE_ROW_MAX_BYTES = 512 };

/* Sorts a range, which is not empty. However it ends, every row is in the array. */
void psi_sort_range(struct psi_range range);

#endif
