/* The proxy sorter: finds the stable order of some rows without moving them. */
#ifndef PSI_SORT_PROXY_H
#define PSI_SORT_PROXY_H

#include "order/key_bytes.h"

struct psi_chunk {
	const struct psi_order *order;
	const unsigned char *rows;
	size_t count;
	struct psi_place shared; /* the rows' key bytes agree before it */
};

/* The words of work that it needs for each row. */
size_t psi_proxy_words(const struct psi_order *order);

/*
 * Writes the positions of count rows in sorted order. Their key bytes agree before the place from.
 * If picked, positions names the rows on entry, in ascending order. Otherwise they are the first
 * count.
 */
void psi_sort_positions(const struct psi_order *order, const unsigned char *rows,
			struct psi_place from, uint64_t *positions, size_t count, bool picked,
			uint64_t *work);

#endif
