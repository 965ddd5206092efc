/* Orders a chunk that is nearly sorted. */
#ifndef PSI_SORT_STRAYS_H
#define PSI_SORT_STRAYS_H

#include "sort/proxy.h"

/* As psi_order_chunk, if the chunk is such. Returns whether it is. */
bool psi_order_strays(struct psi_chunk chunk, uint64_t *words);

#endif
