/* Orders the indices of rows whose keys have few values, by counting. */
#ifndef PSI_CALLS_TALLY_H
#define PSI_CALLS_TALLY_H

#include "calls/tags.h"

/*
 * Writes the first wanted indices of the tags' table, and perhaps more: there must be room for all.
 * Returns false, having done nothing, if the tags do not suit or there is no memory.
 */
bool psi_tally_indices(struct psi_tags *tags, size_t *indices, size_t wanted);

#endif
