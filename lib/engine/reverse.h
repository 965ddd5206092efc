/* Turns a falling run around, keeping the order of its ties. */
#ifndef PSI_ENGINE_REVERSE_H
#define PSI_ENGINE_REVERSE_H

#include "engine/range.h"

/* Bit i of ties says that rows i and i + 1 of the range tie. */
void psi_reverse_run(const struct psi_range *range, size_t first, size_t count,
		     const uint64_t *ties);

#endif
