/* The look: finds the long runs that an array already has. */
#ifndef PSI_ENGINE_LOOK_H
#define PSI_ENGINE_LOOK_H

#include "engine/range.h"

enum { PSI_STRETCHES_MAX = 32 };

struct psi_stretch {
	size_t first;
	size_t count;
	bool sorted;
};

/*
 * If the range is at most so many stretches, and most of its rows lie in runs, turns the runs that
 * fall around, lists the stretches and returns their number. Otherwise it returns 0, most often
 * after a few comparisons, and has moved no row. It vets what it reads.
 */
size_t psi_look(const struct psi_range *range, struct psi_stretch *stretches, size_t most);

#endif
