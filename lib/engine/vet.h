/* Checks rows before anything reads their keys, and before any moves. */
#ifndef PSI_ENGINE_VET_H
#define PSI_ENGINE_VET_H

#include "engine/range.h"

/* These do nothing unless the range is unvetted. They return whether the sort goes on. */
bool psi_vet_rows(const struct psi_range *range, size_t first, size_t count);
bool psi_vet_range(struct psi_range *range);

/* All of an array, unvetted if need be, with as many lanes as the cost of its keys calls for. */
struct psi_range psi_whole_range(struct psi_sort *sort, const struct psi_order *order, void *rows,
				 size_t count, const struct psi_ranks *ranks);

#endif
