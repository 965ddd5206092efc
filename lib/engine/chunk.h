/* A chunk's way through a lane: into its memory, sorted there or on a worker, and back. */
#ifndef PSI_ENGINE_CHUNK_H
#define PSI_ENGINE_CHUNK_H

#include "engine/range.h"

/* How many rows a chunk should have, and how many it may have at most. */
size_t psi_chunk_rows(const struct psi_range *range);
size_t psi_chunk_max_rows(const struct psi_range *range);

struct psi_chunk_memory {
	unsigned char *copy;
	uint64_t *work;
};

/* Finds room on a lane for a chunk of count rows. It lasts until the lane's next chunk. */
int psi_chunk_memory(const struct psi_range *range, unsigned lane, size_t count,
		     struct psi_chunk_memory *memory);

/*
 * Takes a range of one lane whose rows are in memory.copy, and whose key bytes agree before shared.
 * Puts the rows back in the array, sorted unless the sort stops. If they are too many for a worker,
 * it leaves them unsorted and returns how many pieces to split them into; otherwise 0. uniform says
 * that they all have one window, so it is worth checking whether they all tie.
 */
size_t psi_finish_chunk(const struct psi_range *range, struct psi_chunk_memory memory,
			struct psi_place shared, bool uniform);

#endif
