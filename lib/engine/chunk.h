/* A chunk's way through a lane: into its memory, sorted there or on a worker, and back. */
#ifndef PSI_ENGINE_CHUNK_H
#define PSI_ENGINE_CHUNK_H

#include "engine/state.h"

/* The size that chunks should have, and the most that they may. */
size_t psi_chunk_rows(const struct psi_range *range);
size_t psi_chunk_max_rows(const struct psi_range *range);

struct psi_chunk_memory {
	unsigned char *copy;
	uint64_t *work;
};

/* Finds room on a lane for a chunk of count rows. It lasts until the lane's next. */
int psi_chunk_memory(const struct psi_range *range, unsigned lane, size_t count,
		     struct psi_chunk_memory *memory);

/*
 * Puts the rows of a range of one lane, which are in memory, back in the array: sorted if all is
 * well. Returns 0, or how many pieces they must first be split into. If uniform, they may all tie.
 */
size_t psi_finish_chunk(const struct psi_range *range, struct psi_chunk_memory memory,
			bool uniform);

#endif
