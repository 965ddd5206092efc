/* Orders a chunk that is nearly sorted. */
#ifndef PSI_SORT_STRAYS_H
#define PSI_SORT_STRAYS_H

#include "sort/proxy.h"

/* As psi_order_chunk. Returns false if the chunk is not nearly sorted. */
bool psi_order_strays(struct psi_chunk chunk, uint64_t *words);

#endif
