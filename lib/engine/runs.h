/* Merges the runs of an array in place. */
#ifndef PSI_ENGINE_RUNS_H
#define PSI_ENGINE_RUNS_H

#include "engine/look.h"

/*
 * The stretches, two or more, are all sorted. Returns false if there is no memory for it; no row
 * has then moved.
 */
bool psi_merge_stretches(const struct psi_range *range, const struct psi_stretch *stretches,
			 size_t count);

#endif
