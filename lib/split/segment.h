/* Takes the segments of a deal to where they are needed. Each must be gathered or settled, once. */
#ifndef PSI_SPLIT_SEGMENT_H
#define PSI_SPLIT_SEGMENT_H

#include "split/deal.h"

/* Copies a segment's rows elsewhere, which leaves its place free. Returns their end. */
unsigned char *psi_gather_segment(const struct psi_deal *deal, size_t number, unsigned char *to);
/* Puts a segment's rows in its place: in their order, unless it is stopped. */
void psi_settle_segment(const struct psi_deal *deal, size_t number);

#endif
