/* Sorts one chunk, in a lane or in a worker. */
#ifndef PSI_SORT_CHUNK_H
#define PSI_SORT_CHUNK_H

#include "sort/proxy.h"

#include <psort/merge.h>

/* The most rows in one chunk. Workers refuse more. */
enum { PSI_CHUNK_MAX_ROWS = 1 << 17 };

enum { PSI_CHUNK_MAX_WORDS = 9 };

/* The words of work that the calls below need for each row: from 2 to PSI_CHUNK_MAX_WORDS. */
size_t psi_chunk_words(const struct psi_order *order);

/* Writes the rows' positions, in stable order, to the start of work. */
void psi_order_chunk(const struct psi_chunk *chunk, uint64_t *work);
/* Writes the rows themselves, to a place that does not overlap them. */
void psi_sort_chunk(const struct psi_chunk *chunk, uint64_t *work, unsigned char *to);
/* The same for sorted runs, none of them empty. copy has room for their rows. */
void psi_merge_chunk(const struct psi_order *order, const struct psort_run *runs, size_t run_count,
		     unsigned char *copy, uint64_t *work, unsigned char *to);

#endif
