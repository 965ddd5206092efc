/* Takes the portions of a deal to where they are needed. Each must be gathered or settled, once. */
#ifndef PSI_SPLIT_PORTION_H
#define PSI_SPLIT_PORTION_H

#include "split/deal.h"

/* Copies a portion's rows elsewhere, which leaves its place free. Returns their end. */
unsigned char *psi_gather_portion(const struct psi_deal *deal, size_t number, unsigned char *to);
/* Puts a portion's rows in its place: in their order, unless it is stopped. */
void psi_settle_portion(const struct psi_deal *deal, size_t number);

#endif
