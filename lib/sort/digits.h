/* Sorts a chunk of rows of 4, 8 or 16 bytes whose key is one integer. */
#ifndef PSI_SORT_DIGITS_H
#define PSI_SORT_DIGITS_H

#include "sort/proxy.h"

/* As psi_sort_chunk, if the chunk is such and its keys suit. Returns whether it has sorted. */
bool psi_sort_by_digits(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to);

#endif
