/* Sorts a chunk whose order is one number in the row. */
#ifndef PSI_SORT_BY_NUMBER_H
#define PSI_SORT_BY_NUMBER_H

#include "sort/proxy.h"

/*
 * As psi_sort_chunk. For other orders or bunched keys it returns false, and may have written to the
 * output.
 */
bool psi_sort_by_number(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to);

#endif
