/* Sorts a chunk of rows of 4 or 8 bytes whose key is one integer in a narrow range. */
#ifndef PSI_SORT_DIGITS_H
#define PSI_SORT_DIGITS_H

#include "sort/proxy.h"

/* As psi_sort_chunk, if the chunk is such. Returns whether it is. */
bool psi_sort_by_digits(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to);

#endif
